import pytest

import heurika as hk
from heurika.bench.contenders import contenders


def test_a_sweep_gives_every_combination_and_keeps_the_other_settings():
    found = contenders("Ours=de:population=20|50,base=random,weight=0.4|0.6").values()
    assert [each.thing for each in found] == [
        hk.DE(population=population, base="random", weight=weight)
        for population in (20, 50)
        for weight in (0.4, 0.6)
    ]
    assert list(found)[1].entry.heading == "Ours (population=20, weight=0.6)"


@pytest.mark.parametrize("swept", ["sbx(eta=5|9)", "sbx(eta=5)|sbx(eta=9)"])
def test_operators_and_their_settings_can_be_swept(swept):
    found = contenders(f"ga:crossover_operator={swept},population=20")
    assert [each.thing.crossover_operator.eta for each in found.values()] == [5, 9]


def test_a_paper_calls_an_optimizer_by_its_abbreviation():
    found = contenders(["cmaes", "gsa", "de:base=random", "ga:population=30", "Ours=pso"])
    headings = ["CMA-ES", "GSA", "DE (random)", "GA (population=30)", "Ours"]
    assert [each.entry.heading for each in found.values()] == headings
