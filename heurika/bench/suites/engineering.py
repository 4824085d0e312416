"""Four constrained design problems. Each constraint is scaled by its limit, and holds at g ≤ 0.

Several formulations of each are in print, and a best known value holds for one of them only.
"""

import numpy as np

from heurika.bench.problem import Problem
from heurika.bench.suites import batch_problem
from heurika.core.arrays import Floats
from heurika.core.parameters import Integer


def suite() -> list[Problem]:
    """The pressure vessel, welded beam, spring and speed reducer.

    >>> vessel = suite()[0]
    >>> vessel.name, round(vessel.optimum, 3)
    ('pressure-vessel', 6059.714)
    """
    return [
        batch_problem(
            "pressure-vessel",
            vessel_cost,
            [Integer(1, 99), Integer(1, 99), (10, 200), (10, 200)],
            constraints=[vessel_limits],
            variables=["shell (1/16 in)", "head (1/16 in)", "R", "L"],
            optimum=6059.714335048,
            solution=np.array([13, 7, 42.0984455958, 176.6365958432]),
        ),
        batch_problem(
            "welded-beam",
            beam_cost,
            [(0.1, 2), (0.1, 10), (0.1, 10), (0.1, 2)],
            constraints=[beam_limits],
            variables=["h", "l", "t", "b"],
            optimum=1.724852308597,
            solution=np.array([0.2057296398, 3.4704886657, 9.0366239104, 0.2057296398]),
        ),
        batch_problem(
            "spring",
            spring_weight,
            [(0.05, 2), (0.25, 1.3), (2, 15)],
            constraints=[spring_limits],
            variables=["d", "D", "N"],
            optimum=0.012665232788,
            solution=np.array([0.0516890611, 0.3567177401, 11.288965745]),
        ),
        batch_problem(
            "speed-reducer",
            reducer_weight,
            [(2.6, 3.6), (0.7, 0.8), Integer(17, 28), (7.3, 8.3), (7.3, 8.3), (2.9, 3.9), (5, 5.5)],
            constraints=[reducer_limits],
            variables=["b", "m", "z", "l1", "l2", "d1", "d2"],
            optimum=2994.471066147,
            solution=np.array([3.5, 0.7, 17, 7.3, 7.7153199115, 3.3502146661, 5.2866544650]),
        ),
    ]


def vessel_cost(X: Floats) -> Floats:
    """The original problem, whose plates come in sixteenths of an inch.

    With plates of any thickness the best cost is 5885.33, which cannot be compared with this one's.
    """
    shell, head, radius, length = (X / [16, 16, 1, 1]).T
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return np.asarray(material + shell**2 * (3.1661 * length + 19.84 * radius))


def vessel_limits(X: Floats) -> Floats:
    shell, head, radius, length = (X / [16, 16, 1, 1]).T
    volume = np.pi * radius**2 * (length + 4 / 3 * radius)
    return _excess(
        0.0193 * radius / shell, 0.00954 * radius / head, 1_296_000 / volume, length / 240
    )


def beam_cost(X: Floats) -> Floats:
    weld, seam, height, width = X.T
    return np.asarray(1.10471 * weld**2 * seam + 0.04811 * height * width * (14 + seam))


def beam_limits(X: Floats) -> Floats:
    """The form with seven constraints, and l²/12 in the polar moment."""
    weld, seam, height, width = X.T
    load, span, young, rigidity = 6000, 14, 30e6, 12e6
    throat, reach = np.sqrt(2) * weld * seam, (weld + height) / 2
    radius = np.hypot(seam / 2, reach)
    polar_moment = 2 * throat * (seam**2 / 12 + reach**2)
    direct, torsion = load / throat, load * (span + seam / 2) * radius / polar_moment
    shear = np.sqrt(direct**2 + direct * torsion * seam / radius + torsion**2)
    bending = 6 * load * span / (width * height**2)
    deflection = 4 * load * span**3 / (young * width * height**3)
    buckling = 4.013 * young * height * width**3 / (6 * span**2)
    buckling *= 1 - height / (2 * span) * np.sqrt(young / (4 * rigidity))
    side_cost = 0.10471 * weld**2 + 0.04811 * height * width * (14 + seam)
    return _excess(
        *(shear / 13_600, bending / 30_000, deflection / 0.25, load / buckling),
        *(weld / width, 0.125 / weld, side_cost / 5),
    )


def spring_weight(X: Floats) -> Floats:
    wire, coil, turns = X.T
    return np.asarray((turns + 2) * coil * wire**2)


def spring_limits(X: Floats) -> Floats:
    wire, coil, turns = X.T
    with np.errstate(divide="ignore"):  # a wire as thick as its coil is infinitely infeasible
        shear = coil * (4 * coil - wire) / (12_566 * wire**3 * (coil - wire)) + 1 / (5108 * wire**2)
    deflection = coil**3 * turns / (71_785 * wire**4)
    surge = 140.45 * wire / (coil**2 * turns)
    return np.column_stack([1 - deflection, shear - 1, 1 - surge, (coil + wire) / 1.5 - 1])


def reducer_weight(X: Floats) -> Floats:
    """The form whose second shaft may be as short as 7.3 (from 7.8, the best is 2996.35)."""
    face, module, teeth, length_1, length_2, shaft_1, shaft_2 = X.T
    gears = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    hubs = 7.4777 * (shaft_1**3 + shaft_2**3) - 1.508 * face * (shaft_1**2 + shaft_2**2)
    return np.asarray(gears + hubs + 0.7854 * (length_1 * shaft_1**2 + length_2 * shaft_2**2))


def reducer_limits(X: Floats) -> Floats:
    face, module, teeth, length_1, length_2, shaft_1, shaft_2 = X.T
    pitch = module * teeth
    return _excess(
        27 / (face * module * pitch),
        397.5 / (face * pitch**2),
        1.93 * length_1**3 / (pitch * shaft_1**4),
        1.93 * length_2**3 / (pitch * shaft_2**4),
        np.sqrt((745 * length_1 / pitch) ** 2 + 16.9e6) / (110 * shaft_1**3),
        np.sqrt((745 * length_2 / pitch) ** 2 + 157.5e6) / (85 * shaft_2**3),
        pitch / 40,
        5 * module / face,
        face / (12 * module),
        (1.5 * shaft_1 + 1.9) / length_1,
        (1.1 * shaft_2 + 1.9) / length_2,
    )


def _excess(*shares_of_limit: Floats) -> Floats:
    return np.asarray(np.column_stack(shares_of_limit) - 1)
