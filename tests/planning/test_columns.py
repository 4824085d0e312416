import shlex

import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.optimizers.bayes.model import Response
from heurika.planning.experiments import read_experiments

ROWS = 24


@pytest.fixture
def lab():
    """Three settings in round steps, and a goal ``y`` that rises with two of them."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"solvent": np.resize(["THF", "DMF", "water"], ROWS)})
    table["T"] = rng.choice(np.arange(40, 121, 5), ROWS)
    table["loading"] = rng.choice([0.5, 1, 1.5, 2.5], ROWS)
    table["y"] = (table["T"] / 2 + 8 * table["loading"] + rng.normal(0, 2, ROWS)).round(1)
    return table


def noise(mean, digits=1, seed=1):
    return np.random.default_rng(seed).normal(mean, mean / 8, ROWS).round(digits)


def before_goal(table, **columns):
    return table.drop(columns="y").assign(**columns, y=table["y"])


def read(table, goal="y", results=None, **options):
    return read_experiments(table, [Response(goal, -1)], results, [], [], None, options)


def purity(table):
    return (99 - (table["T"] - 70) ** 2 / 100 + noise(4) - 4).round(1)


def solar_cell(table):
    made = before_goal(table, Jsc=noise(20, 2), Voc=noise(1, 3, 2), FF=noise(0.7, 2, 3))
    return made.assign(y=(made["Jsc"] * made["Voc"] * made["FF"]).round(2))


def blank_with_the_goal(table):
    table.insert(0, "cost", noise(9))
    table.loc[:1, ["cost", "y"]] = None
    return table


@pytest.mark.parametrize(
    ("change", "results"),
    [
        (lambda t: t, []),
        (lambda t: t.assign(ee=noise(80, 0)), ["ee"]),
        (lambda t: before_goal(t, purity=purity(t)), ["purity"]),
        (lambda t: t.assign(purity=purity(t))[["y", "purity", *t.columns[:3]]], ["purity"]),
        (lambda t: before_goal(t, ton=(t["y"] / t["loading"]).round(1)), ["ton"]),
        (lambda t: before_goal(t, mg=(t["y"] * t["loading"] * 1.8).round(1)), ["mg"]),
        (lambda t: t.assign(purity=purity(t)).iloc[:, [0, 1, 4, 2, 3]], ["purity"]),
        (solar_cell, ["Jsc", "Voc", "FF"]),
        (lambda t: before_goal(t, y_sd=noise(2, 0)), ["y_sd"]),
        (lambda t: before_goal(t, state=["failed"] + ["ok"] * (ROWS - 1)), ["state"]),
        (blank_with_the_goal, ["cost"]),
        (lambda t: hk.read_table(before_goal(t, purity=purity(t))), ["purity"]),
    ],
)
def test_other_results_are_no_settings(lab, change, results):
    made = read(change(lab))
    assert list(made.settings) == ["solvent", "T", "loading"]
    assert list(made.results)[1:] == results


@pytest.mark.parametrize("rows", [6, 10, 40])
@pytest.mark.parametrize("digits", [1, 2, 6])
def test_the_settings_of_a_random_design_stay_settings(rows, digits):
    table = pd.DataFrame(np.random.default_rng(rows).random((rows, 5)).round(digits)).add_prefix(
        "x"
    )
    assert read(table.assign(y=np.sin(3 * table["x0"]) + table["x4"] ** 2)).settings.shape[1] == 5


def test_a_sample_that_is_measured_again_does_not_predict_its_own_settings():
    samples = pd.DataFrame(np.random.default_rng(0).random((12, 2)).round(2), columns=["a", "b"])
    table = pd.DataFrame({"T": [273, 293, 313]}).merge(samples, how="cross")
    assert list(read(table.assign(y=np.sin(table["a"] * table["T"]))).settings) == ["T", "a", "b"]


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(**{"stir rate": np.resize([200, 400], ROWS)}),
        lambda t: t.assign(**{"stir rate": np.resize(["slow", "fast"], ROWS)}),
        lambda t: before_goal(t, **{"stir rate": noise(300)}),
    ],
)
def test_a_column_with_two_readings_is_asked_about_and_either_answer_works(lab, change):
    table = change(lab)
    with pytest.raises(hk.InputError, match="cannot tell settings from results") as caught:
        read(table)
    words = shlex.split(str(caught.value).replace(", and for", " "))
    results, keep = (words[words.index(option) + 1] for option in ("--results", "--keep"))
    assert list(read(table, results=[results]).results)[1:] == ["stir rate"]
    assert "stir rate" in read(table, keep=keep).settings


@pytest.mark.parametrize("heading", ["round", "Iteration", "Runde", "round no."])
def test_the_round_is_no_setting(lab, heading):
    lab.insert(0, heading, np.arange(ROWS) // 8 + 1)
    made = read(lab)
    assert (list(made.settings), list(made.results)) == (["solvent", "T", "loading"], ["y"])


def test_what_a_category_fixes_follows_it(lab):
    mass, kind = {"THF": 72.1, "DMF": 73.1, "water": 18}, {"THF": "a", "DMF": "a", "water": "b"}
    table = before_goal(lab, mass=lab["solvent"].map(mass), kind=lab["solvent"].map(kind))
    table.loc[0, "mass"] = 7.21  # a slip
    plan = hk.suggest(table, maximize="y", constraints="mass < 73", count=6, seed=0)
    first = "Settings: solvent, T and loading. Results: y. Fixed by solvent: mass and kind."
    assert repr(plan).splitlines()[0] == first
    assert set(plan.table["solvent"]) <= {"THF", "water"}
    assert plan.table["mass"].tolist() == plan.table["solvent"].map(mass).tolist()
    assert plan.sheet()["kind"].tolist() == plan.table["solvent"].map(kind).tolist()


def test_a_range_for_a_plain_result_is_refused_and_one_for_a_doubtful_column_is_taken(lab):
    lab = lab.assign(ee=noise(80), stir=np.resize([200, 400], ROWS))
    with pytest.raises(hk.InputError, match='"ee" is a result, so limit it'):
        hk.suggest(lab, maximize="y", space={"ee": (90, 100), "stir": (200, 600)})
    plan = hk.suggest(lab, maximize="y", space={"stir": (200, 600)}, count=1)
    assert list(plan.settings) == ["solvent", "T", "loading", "stir"]


def test_a_few_rows_do_not_show_that_a_category_fixes_a_setting():
    table = pd.DataFrame({"gas": ["Ar", "N2"] * 2, "T": [700, 800] * 2, "t": [1, 2, 4, 8]})
    assert not read(table.assign(y=[1, 3, 2, 5])).fixed


def test_a_setting_that_is_a_factor_of_the_goal_stays_one_beside_settings_as_fine(lab):
    lab = lab.assign(T=noise(80), loading=noise(2, 3, 2))
    made = read(before_goal(lab, ton=(lab["y"] / lab["loading"]).round(2)))
    assert (list(made.settings), list(made.results)[1:]) == (["solvent", "T", "loading"], ["ton"])


def test_a_setting_that_goes_with_others_in_part_stays_one_beside_settings_as_fine(lab):
    lab["loading"] = np.resize([0.125, 0.25, 0.375, 0.5], ROWS)
    lab.insert(2, "water", (lab["T"] + noise(140)).round(2))
    assert list(read(lab).settings) == ["solvent", "T", "water", "loading"]


def test_a_result_over_decades_does_not_make_a_result_of_its_cause(lab):
    lab["T"] = np.random.default_rng(1).permutation(np.arange(40, 40 + 3 * ROWS, 3))
    rate = [float(f"{each:.5g}") for each in np.exp(lab["T"] / 8)]
    assert list(read(before_goal(lab, rate=rate)).results)[1:] == ["rate"]


def test_measurements_between_a_first_goal_and_a_design_are_asked_about(lab):
    table = lab.assign(gloss=noise(9), haze=noise(40, seed=2))
    table = table[["y", "gloss", "haze", "solvent", "T", "loading"]]
    with pytest.raises(hk.InputError, match="--results gloss,haze"):
        read(table)
    assert list(read(table, results=["gloss", "haze"]).settings) == ["solvent", "T", "loading"]
    assert read(table, keep=["gloss", "haze"]).settings.shape[1] == 5


@pytest.mark.parametrize("settings", [["a", "b"], ["a", "T", "b"], ["T", "a", "solvent"]])
def test_a_first_goal_casts_no_doubt_on_the_settings_of_a_random_design(lab, settings):
    table = lab.assign(a=noise(9), b=noise(40, seed=2))[["y", *settings]]
    assert list(read(table).settings) == settings
