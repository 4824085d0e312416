import random
from typing import ClassVar

import numpy as np
import pytest

import heurika as hk
from heurika.testing import check_optimizer, optimizer_findings

#: These propose one point at a time, or slowly, so only CI gives them their full budgets.
SHORT_BUDGETS = {"abc": 400, "annealing": 300, "auto": 600, "bayes": 24, "nelder-mead": 300}
SHORT_BUDGETS |= {"assisted": 40, "chain": 600, "islands": 1500, "memetic": 600, "pareto": 400}
CASES = [
    *((name, SHORT_BUDGETS.get(name)) for name in hk.optimizer_names()),
    *(pytest.param(name, None, marks=pytest.mark.thorough) for name in SHORT_BUDGETS),
]


@pytest.mark.parametrize(("name", "budget"), CASES)
def test_every_registered_optimizer_passes_and_has_no_centre_bias(name, budget):
    assert {finding.status for finding in check_optimizer(name, budget=budget)} == {"passed"}


class HillClimb(hk.Optimizer):
    """Sound and purely local. Each broken optimizer below changes one of its parts."""

    name = "hill-climb"

    def start(self, task):
        return task.initial(1)

    def noise(self, task):
        return task.rng.normal(0, 0.2, (20, task.dimensions))

    def bounded(self, points):
        return points.clip(-1, 1)

    def judged(self, losses):
        return losses

    def search(self, task):
        best = self.start(task)
        (lowest,) = self.judged((yield best))
        while True:
            points = self.bounded(best + self.noise(task))
            losses = self.judged((yield points))
            if losses.min() < lowest:
                best, lowest = points[losses.argmin()], losses.min()


class NumpyGlobal(HillClimb):
    def noise(self, task):
        return np.random.normal(0, 0.2, (20, task.dimensions))  # noqa: NPY002


class SeedsTheGlobal(NumpyGlobal):
    def start(self, task):
        np.random.seed(1)  # noqa: NPY002
        return task.initial(1)


class PythonGlobal(HillClimb):
    def noise(self, task):
        return super().noise(task) * random.uniform(0.9, 1)


class Unseeded(HillClimb):
    def noise(self, task):
        return np.random.default_rng().normal(0, 0.2, (20, task.dimensions))


class StateOnTheObject(HillClimb):
    _step: float = 0.2

    def noise(self, task):
        self._step *= 0.9999
        return task.rng.normal(0, self._step, (20, task.dimensions))


class StateOnTheClass(HillClimb):
    starts: ClassVar[dict] = {}

    def start(self, task):
        if task.dimensions not in self.starts:
            self.starts[task.dimensions] = task.initial(1)
        return self.starts[task.dimensions]


class Unbounded(HillClimb):
    def bounded(self, points):
        return points


class InTheUnitCube(HillClimb):
    def bounded(self, points):
        return points.clip(0, 1)


class SetsAnAttribute(HillClimb):
    def start(self, task):
        self.flock = task.initial(1)


class DividesByTheSpread(HillClimb):
    def judged(self, losses):
        if len(losses) > 1:
            (losses - losses.min()) / np.ptp(losses)
        return losses


class Uphill(HillClimb):
    def judged(self, losses):
        return -losses


class Blind(hk.Optimizer):
    name = "blind"

    def search(self, task):
        while True:
            yield task.initial(100)


class FalselyBlind(HillClimb):
    adaptive = False


class WholeGenerations(Blind):
    def search(self, task):
        for _ in range(max(task.budget // 30, 1)):
            yield task.initial(30)


class SwampedByFailures(hk.Optimizer):
    name = "swamped"

    def search(self, task):
        centre = task.initial(1)
        while True:
            points = (centre + task.rng.normal(0, 0.15, (30, task.dimensions))).clip(-1, 1)
            weights = (losses := (yield points)).max() - losses + 1e-300
            centre = (
                (weights / weights.max()) ** 8 @ points / ((weights / weights.max()) ** 8).sum()
            )


class NeedsTwoDimensions(HillClimb):
    def noise(self, task):
        return super().noise(task) * np.sign(1 / (task.dimensions - 1))


class Chatty(HillClimb):
    def start(self, task):
        print("starting")
        return task.initial(1)


class Littering(HillClimb):
    def start(self, task):
        np.savetxt("log.txt", [0])
        return task.initial(1)


class ReadsTheUsersSign(HillClimb):
    def search(self, task):
        yield task.initial(20)
        while True:
            best = task.trials.points[np.nanargmin(task.trials.values)]
            yield self.bounded(best + self.noise(task))


class YieldsACopy(HillClimb):
    name = "copying"

    def search(self, task):
        best, lowest = task.initial(1), np.inf
        while True:
            points = self.bounded(best + self.noise(task))
            if (losses := (yield points.copy())).min() < lowest:
                best, lowest = points[losses.argmin()], losses.min()


def test_it_says_whether_a_replaced_row_is_taken_up():
    class Declared(YieldsACopy):
        takes_replacements = False

    def finding(optimizer):
        return next(f for f in optimizer_findings(optimizer, 600) if "replaced" in f.check)

    assert finding(YieldsACopy()).status == "warning"
    assert "it does not, as it says" in finding(Declared()).detail
    assert (finding(HillClimb()).status, finding(HillClimb()).detail) == ("passed", "")


def first_failure(optimizer, check):
    findings = optimizer_findings(optimizer, budget=600)
    return next((f for f in findings if check in f.check and f.status == "failed"), None)


@pytest.mark.parametrize(
    ("broken", "check", "words"),
    [
        (NumpyGlobal, "global random state", "np.random"),
        (SeedsTheGlobal, "global random state", "task.rng"),
        (PythonGlobal, "global random state", "state of random"),
        (Unseeded, "repeats", "another source of randomness"),
        (StateOnTheObject, "repeats", "state between runs"),
        (StateOnTheClass, "repeats", "state between runs"),
        (Unbounded, "", "outside the cube"),
        (InTheUnitCube, "cube", "keeps to [0, 1]"),
        (SetsAnAttribute, "contract", "sets self.flock, but it is frozen; keep state in local"),
        (DividesByTheSpread, "flat", "with a flat objective: RuntimeWarning"),
        (Uphill, "random search", "uphill"),
        (ReadsTheUsersSign, "maximize", "signed_values"),
        (Blind, "random search", "no better than random search"),
        (FalselyBlind, "as declared", "adaptive = False"),
        (WholeGenerations, "budget", "120 of 137"),
        (SwampedByFailures, "failures", "hk.compress"),
        (NeedsTwoDimensions, "space", "test_optimizer_checks.py, line"),
        (Chatty, "quiet", "starting"),
        (Littering, "quiet", "log.txt"),
    ],
)
def test_a_broken_optimizer_is_caught_and_its_fault_is_named(broken, check, words):
    class Named(broken):
        name = "broken"

    assert words in str(first_failure(Named(), check))


@pytest.mark.parametrize("seed", range(3))
def test_a_sound_local_search_passes(seed):
    findings = check_optimizer(HillClimb(), budget=600, seed=seed)  # as the broken ones have
    assert {finding.status for finding in findings} == {"passed"}


def test_the_error_lists_each_fault_with_its_mend_and_no_global_state_is_changed(capsys):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    with pytest.raises(AssertionError, match=r"(?s)own name.*mend: write name.*mend: draw every"):
        check_optimizer(NumpyGlobal(), budget=600)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002
    assert capsys.readouterr() == ("", "")


class Returns(hk.Optimizer):
    def search(self, task):
        return task.initial(5)


class HasNoBudget(HillClimb):
    def default_budget(self, space):
        return space.volume


@pytest.mark.parametrize(("cls", "words"), [(Returns, "does not yield"), (HasNoBudget, "volume")])
def test_an_optimizer_that_cannot_run_at_all_fails_once_and_skips_the_rest(cls, words):
    first, *rest = list(optimizer_findings(cls()))[:-3]  # the last three need no run
    assert words in first.detail
    assert {finding.status for finding in rest} == {"skipped"}


def test_a_large_population_is_given_the_generations_that_it_needs():
    assert {finding.status for finding in check_optimizer(hk.GA(population=500))} == {"passed"}


def test_centre_bias_is_named_as_the_cause_of_not_beating_random_search():
    class Shrinking(hk.Optimizer):
        name = "shrinking"

        def search(self, task):
            points = task.initial(20)
            while True:
                points = 0.7 * points[(yield points).argsort()]

    found = {finding.check: finding for finding in optimizer_findings(Shrinking(), budget=600)}
    assert found["centre bias"].status == "warning"
    assert "its centre bias" in found["beats random search"].detail


class Swapping(hk.Optimizer):
    name = "swapping"
    sign: int = 1

    def moved(self, task, codes):
        pair = task.rng.choice(len(codes), 2, replace=False)
        codes[pair] = codes[pair[::-1]]

    def search(self, task):
        (block,) = task.space.blocks_of(self.only_for or hk.Permutation)
        best = task.initial(1)
        (lowest,) = self.sign * (yield best)
        while True:
            points = best.repeat(8, axis=0)
            codes = block.read(points)
            for row in codes:
                self.moved(task, row)
            block.write(points, codes)
            losses = self.sign * (yield points)
            if losses.min() <= lowest:
                best, lowest = points[[losses.argmin()]], losses.min()


class ForOrderings(Swapping):
    name = "for-orderings"
    only_for = hk.Permutation


class ForBits(Swapping):
    name = "for-bits"
    only_for = hk.Binary

    def moved(self, task, codes):
        codes[task.rng.integers(len(codes))] ^= True


@pytest.mark.parametrize("special", [ForOrderings, ForBits])
def test_an_optimizer_for_one_kind_of_space_says_so_and_is_held_to_progress_there(special):
    assert {finding.status for finding in check_optimizer(special(), budget=250)} == {"passed"}
    blind = optimizer_findings(special(sign=0), budget=40)
    assert [each.check for each in blind if each.status == "failed"] == ["beats random search"]


def test_one_that_does_not_say_so_is_told_how():
    assert "only_for = hk.Permutation" in str(first_failure(Swapping(), "contract"))
    assert "only_for" not in str(first_failure(SetsAnAttribute(), "contract"))


def test_an_optimizer_that_takes_parameters_for_coordinates_is_caught_on_an_ordering():
    class Counting(HillClimb):
        name = "counting"

        def start(self, task):
            varying = [each for each in task.space.parameters.values() if each.size > 1]
            return task.initial(1)[:, : len(varying)]

    assert "with an ordering" in str(first_failure(Counting(), "every kind of space"))


def test_an_optimizer_with_an_operator_for_orderings_is_checked_on_orderings():
    findings = check_optimizer("ga:population=20,crossover_operator=pmx", budget=400)
    assert any("only for Permutation" in finding.detail for finding in findings)


@pytest.mark.parametrize(
    ("slip", "cause"),
    [(lambda points: 1 / 0, "ZeroDivisionError"), (lambda points: points[:, :1], "the shape")],
)
def test_a_fault_on_orderings_is_not_hidden_by_the_refusal_of_reals(slip, cause):
    class Picky(hk.Optimizer):
        name = "picky"

        def search(self, task):
            if not task.space.blocks_of(hk.Permutation):
                raise hk.InputError("it takes orderings")
            yield slip(task.initial(3))

    assert cause in first_failure(Picky(), "contract").detail


class Decomposition(hk.Optimizer):
    """MOEA/D, from public parts. With one objective there are no directions to spread over."""

    name = "decomposition"
    multi_objective = True
    single_objective = False

    def directions(self, task):
        divisions = {2: 29, 3: 6, 5: 3}[task.objectives]
        return hk.operators.reference_directions(task.objectives, divisions).clip(1e-6)

    def search(self, task):
        weights = self.directions(task)
        near = np.linalg.norm(weights[:, None] - weights, axis=2).argsort()[:, :10]
        breeder = hk.operators.Breeder(task, (hk.operators.SBX(), hk.operators.Polynomial()))
        points = task.initial(len(weights))
        losses = yield points
        ideal = losses.min(axis=0)
        while True:
            mates = task.rng.permuted(near, axis=1)[:, :2].T.ravel()
            children = breeder.children(points[mates], len(points), 1.0, None)
            found = yield children
            ideal = np.minimum(ideal, found.min(axis=0))
            for child, loss, rows in zip(children, found, near, strict=True):
                new, old = (((f - ideal) / weights[rows]).max(axis=1) for f in (loss, losses[rows]))
                points[rows[new < old]], losses[rows[new < old]] = child, loss


def test_one_that_needs_several_objectives_is_checked_with_several():
    findings = check_optimizer(Decomposition(), budget=1500)
    assert {finding.status for finding in findings} == {"passed"}
    assert {"beats random search", "spreads over a front"} <= {each.check for each in findings}


def test_one_that_is_written_for_two_objectives_or_keeps_to_one_direction_is_caught():
    class Narrow(Decomposition):
        name = "narrow"

        def directions(self, task):
            return np.tile([0.4, 0.6], (20, 1)) + task.rng.random((20, 2)) / 1000

    findings = optimizer_findings(Narrow(), budget=1500)
    assert {each.check: each.status for each in findings if each.status != "passed"} == {
        "copes with many objectives": "failed",
        "spreads over a front": "warning",
    }
