import json

import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import heurika as hk
from heurika.plugins.lookup import current_spec, get_optimizer, with_settings
from heurika.plugins.specs import split_spec, sweep

ops = hk.operators

CHAOS = """
import pathlib
import heurika as hk

pathlib.Path(__file__).with_suffix(".ran").touch()

class Chaos(hk.operators.Schedule):
    start: float = 0.7
    def values(self, iterations, task):
        yield from [self.start] * iterations

class Relay(hk.Optimizer):
    stages: tuple[hk.Optimizer, ...] = ()
    last: hk.Optimizer | None = None
    def search(self, task):
        yield task.initial(1)
"""


@pytest.fixture
def chaos(tmp_path):
    (path := tmp_path / "T=300 (old)" / "chaos.py").parent.mkdir()
    path.write_text(CHAOS)
    return path


@pytest.mark.parametrize(
    "optimizer",
    [
        hk.GA(population=9, crossover_operator=ops.SBX(eta=5), selection_operator=ops.Rank()),
        hk.NSGA2(crossover_operator=ops.OrderCrossover(wrap=False)),
        hk.GSA(gravity=ops.ExponentialDecay(start=3, alpha=4)),
        hk.PSO(inertia=ops.LinearDecay(end=0.2), social=1),
        hk.PSO(inertia=0.7),
        hk.DE(mutation_operator=ops.Rand2()),
    ],
    ids=lambda optimizer: optimizer.label,
)
def test_operators_come_back_from_a_label_and_from_a_stored_spec(optimizer):
    assert get_optimizer(optimizer.label) == optimizer
    assert get_optimizer(json.loads(json.dumps(optimizer.spec()))) == optimizer


def test_one_nested_setting_needs_no_brackets():
    optimizer = get_optimizer("ga:crossover_operator=sbx:eta=5,stall=3")
    assert optimizer.label == "ga:stall=3,crossover_operator=sbx(eta=5.0)"
    assert with_settings(optimizer, {"crossover_operator": "pmx"}).label.endswith(
        "3,crossover_operator=pmx"
    )


def test_an_operator_in_a_file_takes_settings(chaos):
    optimizer = get_optimizer(f"gsa:gravity={chaos}:Chaos(start=0.2),agents=5")
    assert optimizer.label == "gsa:agents=5,gravity=Chaos(start=0.2)"


def test_optional_and_listed_optimizers_can_be_named(chaos):
    settings = (
        "stages=[ga(population=5,stall=2),gsa(gravity=linear-decay(start=2.0,end=0.1))],last=de"
    )
    assert get_optimizer(f"{chaos}:Relay:{settings}").label == f"Relay:{settings}"


def test_a_stored_spec_runs_no_file(chaos):
    for stored in [
        {"name": f"{chaos}:Relay", "settings": {}},
        {"name": "gsa", "settings": {"gravity": f"{chaos}:Chaos"}},
        {"name": "gsa", "settings": {"gravity": [f"{chaos}:Chaos(start=1)"]}},
        {"name": "pso", "settings": {"inertia": {"name": f"{chaos}:Chaos", "settings": {}}}},
    ]:
        with pytest.raises(hk.InputError, match="is not installed"):
            get_optimizer(stored)
        assert current_spec(stored) == stored
    assert not chaos.with_suffix(".ran").exists()


GSA_OF_0_1 = {"name": "gsa", "settings": {"agents": 30, "g0": None, "alpha": None}}
GA_OF_0_1 = {"population": 100, "selection": 0.8, "crossover": 0.9, "mutation": 0.005, "stall": 50}
NSGA2_OF_0_1 = {"population": 100, "crossover": 0.9, "mutation": None}
NSGA2_OF_0_1 |= {"crossover_index": 15.0, "mutation_index": 20.0}


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        (GSA_OF_0_1, hk.GSA()),
        ({"name": "ga", "settings": GA_OF_0_1}, hk.GA()),
        ({"name": "ga", "settings": GA_OF_0_1 | {"population": 20}}, hk.GA(population=20)),
        ({"name": "nsga2", "settings": NSGA2_OF_0_1}, hk.NSGA2()),
        ({"name": "ga", "settings": {"population": 100}}, hk.GA(population=100)),
    ],
)
def test_a_spec_of_the_first_release_gives_the_run_that_it_recorded(stored, meant):
    assert current_spec(stored) == meant.spec()


def test_a_spec_within_that_of_an_optimizer_from_a_file_is_renewed_too():
    renewed = current_spec({"name": "Mine", "settings": {"inner": GSA_OF_0_1, "share": 0.5}})
    assert renewed == {"name": "Mine", "settings": {"inner": hk.GSA().spec(), "share": 0.5}}


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("ga:crossover_operator=sxb", 'unknown operator "sxb"; did you mean "sbx"'),
        ("ga:crossover_operator=swap", '"swap" must be a subclass of hk.operators.Crossover'),
        ("ga:crossover_operator=sbx(eta=-1)", 'operator "sbx": eta=-1: input should be greater'),
        ("ga:crossover_operator=sbx(etta=1)", 'did you mean "eta"'),
        ("ga:crossover_operator=sbx(eta=1", "bracket"),
        ("ga:crossover=sbx", "crossover=sbx: input should be a valid number"),
        ("pso:inertia=11", "inertia=11: input should be less"),
        ("ga:stall=5,stall=6", "gives stall twice"),
    ],
)
def test_a_wrong_operator_names_its_cause(spec, cause):
    with pytest.raises(hk.InputError, match=cause):
        get_optimizer(spec)


def test_a_windows_path_is_a_file():
    assert split_spec(r"C:\work\wolf.py:Wolf:pack=5") == (r"C:\work\wolf.py:Wolf", {"pack": 5})


class Nest(hk.Optimizer):
    parts: tuple[hk.Optimizer, ...] = ()
    model: hk.Surrogate | None = None

    def search(self, task):
        yield task.initial(1)


def test_a_setting_takes_a_name_a_spec_a_class_or_an_instance_at_any_depth():
    inner = Nest(parts=["ga:crossover_operator=sbx(eta=5)"], model="krr:alpha=0.5")
    nest = Nest(parts=["pso", hk.DE, hk.GSA(agents=4).spec(), inner], model=hk.SVR)
    assert nest.label == (
        "Nest:parts=[pso,de,gsa(agents=4),"
        "Nest(parts=[ga(crossover_operator=sbx(eta=5.0))],model=krr(alpha=0.5))],model=svr"
    )
    stored = json.loads(json.dumps(inner.spec()))["settings"]
    assert stored["model"] == {"name": "krr", "settings": hk.KRR(alpha=0.5).get_params()}
    assert Nest(**stored).label == inner.label
    cited = hk.PSO, hk.DE, hk.GSA, hk.GA, hk.KRR, hk.SVR
    assert nest.bibliography == "\n\n".join(each.citation for each in cited)


def test_any_regressor_is_a_setting_and_its_record_tells_it_from_another():
    first, second = (Nest(model=make_pipeline(Ridge(alpha=alpha))).spec() for alpha in (1, 2))
    assert json.loads(json.dumps(first)) == first != second
    assert Nest(model=Ridge(alpha=2)).label == "Nest:model=Ridge(alpha=2)"
    with pytest.raises(ValueError, match="expected a regressor"):
        Nest(model=3)


def test_a_stored_surrogate_runs_no_file(chaos):
    with pytest.raises(ValueError, match="is not installed"):
        Nest(model={"name": f"{chaos}:Chaos", "settings": {}})
    assert not chaos.with_suffix(".ran").exists()


def test_a_sweep_reaches_into_lists_and_nested_specs():
    swept = sweep("a:of=[b(n=1|2),c(n=3|4)],k=5")
    assert [spec for _, spec in swept] == [
        f"a:of=[b(n={b}),c(n={c})],k=5" for b in (1, 2) for c in (3, 4)
    ]
    assert [chosen for chosen, _ in sweep("a:of=[b,c]|[d]")] == [{"of": "[b,c]"}, {"of": "[d]"}]


def test_an_unknown_operator_is_told_only_of_those_that_could_take_its_place():
    with pytest.raises(hk.InputError, match=r'"median"; choose from halving \('):
        hk.minimize(sum, [(0, 1)], pruner="median")
    with pytest.raises(hk.InputError, match=r"choose from rank, roulette, tournament \("):
        get_optimizer("ga:selection_operator=elitist")
