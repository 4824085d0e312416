import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import heurika as hk


def strength(rows):
    """Highest at T = 830 in argon."""
    return 50 - (rows["T"] - 830) ** 2 / 500 + 5 * (rows["gas"] == "Ar")


@pytest.fixture
def lab():
    frame = pd.DataFrame({"T": [700, 740, 775, 800, 870, 900] * 2, "gas": ["Ar"] * 6 + ["N2"] * 6})
    return frame.assign(strength=strength(frame))


@pytest.fixture
def blends():
    parts = np.random.default_rng(0).multinomial(100, [0.5, 0.3, 0.2], 15) / 100
    frame = pd.DataFrame(parts, columns=["Ni", "Co", "Mn"])
    return frame.assign(capacity=100 * frame["Ni"] + 50 * frame["Co"], cost=frame["Ni"] ** 2)


def suggested(table, **options):
    return hk.suggest(table, seed=0, **options).table


def test_it_finds_the_optimum_between_the_rows_in_the_tables_own_steps(lab):
    plan = hk.suggest(lab, maximize="Strength", count=3, seed=0)
    first = plan.table.iloc[0]
    assert (first["gas"], first["outside"]) == ("Ar", False)
    assert abs(first["T"] - 830) <= 15
    assert first["lower_strength"] < strength(first) < first["upper_strength"]
    assert (plan.table["T"] % 5 == 0).all()


def test_a_model_beats_the_mean_on_a_trend_and_not_on_noise(lab, blends):
    assert hk.suggest(blends, maximize="capacity", ignore="cost", count=1, seed=0).beats_baseline
    noise = lab.assign(strength=np.random.default_rng(0).normal(size=12))
    assert "not shown to beat" in hk.suggest(noise, maximize="strength", seed=0).verdict


def test_a_value_is_matched_and_the_best_is_asked_for(lab):
    first = suggested(lab, match={"strength": 40}, explore=False, count=1).iloc[0]
    assert strength(first) == pytest.approx(40, abs=2)
    assert first["reason"].startswith("The best predicted")


def test_rows_done_failed_or_under_way_are_never_suggested(lab):
    more = pd.DataFrame({"T": [825, 850], "gas": "Ar", "strength": [None, "Failed"]})
    table = pd.concat([lab, more], ignore_index=True)
    plan = hk.suggest(
        table, maximize="strength", space={"T": hk.Real(700, 900, step=25)}, count=50, seed=0
    )
    grid = {(T, gas) for T in range(700, 901, 25) for gas in ("Ar", "N2")}
    rows = list(zip(plan.table["T"], plan.table["gas"], strict=True))
    assert sorted(rows) == sorted(grid - set(zip(table["T"], table["gas"], strict=True)))
    assert plan.notes[1] == "Experiments so far: 12 measured, 1 under way, 1 failed."


def test_suggestions_can_be_pasted_back_whole(lab):
    first = hk.suggest(lab, maximize="strength", count=2, seed=0).sheet()
    second = hk.suggest(pd.concat([lab, first], ignore_index=True), maximize="strength", seed=0)
    assert second.settings.columns.tolist() == ["T", "gas"]
    assert first.merge(second.settings).empty


def test_the_sheet_may_be_pasted_with_its_header(lab, tmp_path):
    first = hk.suggest(lab, maximize="strength", count=2, seed=0).sheet()
    padded = lab.to_csv(index=False).replace("\n", ",,,,,\n")  # as a spreadsheet saves it
    (path := tmp_path / "lab.csv").write_text(padded + first.to_csv(index=False))
    plan = hk.suggest(path, maximize="strength", count=1, seed=0)
    assert plan.notes[1] == "Experiments so far: 12 measured, 2 under way."


def test_a_table_with_failed_experiments_can_be_tuned_as_it_is(lab):
    lab["strength"] = ["Failed", *lab["strength"][1:]]
    table = hk.read_table(lab.assign(gas=["failed", "Ar"] * 6))
    assert table.y.tolist() == lab["strength"][1:].tolist()
    assert set(table.X["gas"]) == {"failed", "Ar"}


def test_another_word_for_a_failure_is_refused_with_the_one_to_write(lab):
    lab["strength"] = ["cracked", *lab["strength"][1:]]
    with pytest.raises(hk.InputError, match='write "failed" if it gave no result'):
        hk.suggest(lab, maximize="strength")


def test_a_category_may_be_typed_in_lower_case_and_a_tables_other_column_be_the_goal(blends, lab):
    plan = hk.suggest(lab, maximize="strength", space={"gas": ["ar"]}, count=1, seed=0)
    assert (plan.table["gas"].item(), plan.forecast.eligible.sum()) == ("Ar", 6)
    table = hk.read_table(blends, target="capacity")
    plan = hk.suggest(table, minimize="cost", constraints="capacity >= 65", count=1, seed=0)
    assert plan.notes[0] == "Settings: Ni, Co and Mn. Results: cost and capacity."


def test_a_goal_that_is_not_measured_yet_has_no_figure_of_results(lab):
    plan = hk.suggest(lab.assign(cost=None), maximize="strength", minimize="cost", count=1, seed=0)
    for name in "progress_2", "front":
        with pytest.raises(hk.InputError, match="unknown figure"):
            plan.plot(name)


def test_a_first_round_may_fail_whole(lab):
    plan = hk.suggest(lab.assign(strength="failed"), maximize="strength", count=1, seed=0)
    assert plan.notes[1] == "Experiments so far: 12 failed."


def test_an_experiment_has_failed_if_another_result_says_so_and_no_goal_was_measured(lab):
    lab["purity"] = ["failed", "failed", *range(90, 100)]
    lab.loc[[1, 2], "strength"] = None
    plan = hk.suggest(lab, maximize="strength", count=1, seed=0)
    assert plan.notes[1] == "Experiments so far: 10 measured, 1 under way, 1 failed."


def test_a_pickled_plan_still_knows_the_chance_of_success(lab):
    lab["strength"] = ["failed", *lab["strength"][1:]]
    plan = hk.suggest(lab, maximize="strength", count=1, seed=0)
    assert "chance" in pickle.loads(pickle.dumps(plan)).survey()


def test_the_sheet_has_the_tables_columns_in_their_order_so_that_it_pastes_in_line(lab):
    lab = lab.assign(remarks="")[["strength", "gas", "remarks", "T"]]
    lab.insert(0, "sample", [f"K{n}" for n in range(len(lab))])
    plan = hk.suggest(lab, maximize="strength", count=2, seed=0)
    sheet = plan.sheet()
    assert sheet.columns[:5].tolist() == lab.columns.tolist()
    assert sheet[["sample", "strength", "remarks"]].isna().all(axis=None)
    width = plan.table["upper_strength"] - plan.table["lower_strength"]
    assert all(len(str(value)) < 8 for value in sheet["predicted_strength"])
    assert (abs(sheet["predicted_strength"] - plan.table["predicted_strength"]) < width / 100).all()


def test_a_batch_is_spread_out_while_few_noisy_rows_are_known():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(8):
        X = rng.random((8, 3)).round(2)
        y = rng.normal(-((X - 0.6) ** 2).sum(axis=1), 0.05)
        table = pd.DataFrame(X, columns=[*"abc"]).assign(y=y)
        gaps.append(pdist(hk.suggest(table, maximize="y", count=4, seed=0).settings).min())
    assert np.median(gaps) > 0.15


def test_five_rows_are_enough_for_a_surprise_among_them_to_widen_the_intervals():
    table = pd.DataFrame({"T": [700, 750, 800, 850, 900], "y": [100, 101, 140, 103, 104]})
    first = hk.suggest(table, maximize="y", seed=0).table
    # Without its row, 140 is missed by about 38.
    assert (first["upper_y"] - first["predicted_y"] > 35).all()


def test_a_mixture_keeps_its_total_and_every_constraint_holds(blends):
    rules = ["Co = 2*Mn", "Ni <= 0.8"]
    table = suggested(
        blends,
        maximize="capacity",
        space={"Ni": (0, 1), "Co": (0, 1), "Mn": (0, 1)},
        constraints=rules,
    )
    assert len(table) == 5
    np.testing.assert_allclose(table[["Ni", "Co", "Mn"]].sum(axis=1), 1)
    np.testing.assert_allclose(table["Co"], 2 * table["Mn"])
    assert table["Ni"].max() <= 0.8


def test_a_rare_region_is_found():
    space = dict.fromkeys("abcdef", (0, 1))
    table = suggested(None, maximize="y", space=space, constraints="a+b+c+d+e+f >= 5.7")
    assert (table[list(space)].sum(axis=1) >= 5.7 - 1e-9).all()


def test_two_goals_give_suggestions_along_the_front(blends):
    table = suggested(blends, maximize="capacity", minimize="cost", count=4)
    assert table["Co"].min() > blends["Co"].median()  # which adds capacity at no cost
    assert np.ptp(table["Ni"]) > 0.3 * np.ptp(blends["Ni"])


def test_candidates_keep_their_index_and_new_categories_are_flagged(lab):
    pool = pd.DataFrame({"t": [700, 830, 830, 830, 710], "gas": ["Ar", "Ar ", "Ar", "He", "N2"]})
    table = suggested(lab, maximize="strength", candidates=pool.set_axis(list("vwxyz")))
    assert sorted(table.index) == ["w", "y", "z"]
    assert table["outside"][["w", "y"]].tolist() == [False, True]


def test_candidates_may_be_indexed_by_a_setting(lab):
    pool = pd.DataFrame({"T": [720, 830], "gas": "Ar"}).set_index("T")
    plan = hk.suggest(lab, maximize="strength", candidates=pool, seed=0)
    assert plan.sheet()["T"].tolist() == [830, 720]


def test_a_row_of_the_candidates_that_is_passed_over_is_named(lab):
    pool = pd.DataFrame({"T": [711, 833, 852, 760, 789], "gas": ["Ar"] * 4 + ["Mean"]})
    plan = hk.suggest(lab, maximize="strength", candidates=pool, count=1, seed=0)
    assert "In the candidates: Passed over as the mean of the samples above: row 4." in plan.notes


def test_a_pool_too_large_for_memory_gives_the_same_best(lab, monkeypatch):
    pool = pd.DataFrame({"T": np.arange(700, 900.0).repeat(2), "gas": ["Ar", "N2"] * 200})
    whole = suggested(lab, maximize="strength", candidates=pool, count=1)
    monkeypatch.setattr("heurika.planning.candidates._PART_CELLS", 150)
    assert suggested(lab, maximize="strength", candidates=pool, count=1).index == whole.index


def test_with_no_rows_the_design_is_spread():
    table = suggested(None, minimize="y", space={"x": (0, 1), "kind": list("abc")}, count=6)
    assert table["kind"].value_counts().tolist() == [2, 2, 2]
    assert table.groupby("kind")["x"].agg(np.ptp).min() > 0.3
    assert (table["x"] == table["x"].round(2)).all()


@pytest.mark.parametrize("sizes", [(4, 3), (2, 2), (3, 3, 3), (6, 2), (5, 5, 2), (4, 4, 4)])
def test_a_first_design_has_each_pair_of_two_categories_once(sizes):
    space = {f"kind{n}": [f"{n}{level}" for level in range(size)] for n, size in enumerate(sizes)}
    count = sizes[0] * sizes[1]
    table = suggested(None, maximize="y", space=space | {"T": (20, 100)}, count=count)
    assert len(table.groupby(["kind0", "kind1"])) >= count - 2 * (len(sizes) > 2)
    assert all(np.ptp(table[name].value_counts()) <= 1 + (len(sizes) > 2) for name in space)


@pytest.mark.parametrize("same", ["T", "gas", "Co", "gas,Co"])
@pytest.mark.parametrize("rows", [0, 15])
def test_a_round_shares_the_settings_that_are_to_be_the_same(blends, same, rows):
    table = blends[["Ni", "Co", "Mn"]].assign(T=range(700, 850, 10), gas=["Ar", "N2", "O2"] * 5)
    table["y"] = [*(blends["capacity"] + table["T"] / 9)[:rows], *[None] * (15 - rows)]
    plan = hk.suggest(table, maximize="y", same=same, count=4, seed=0)
    assert plan.settings[same.split(",")].nunique().max() == 1
    assert len(plan.settings.drop_duplicates()) == 4
    np.testing.assert_allclose(plan.settings[["Ni", "Co", "Mn"]].sum(axis=1), 1)


def test_candidates_of_a_round_share_a_setting_too(lab):
    pool = pd.DataFrame({"T": np.repeat([720, 830, 880], 3), "gas": ["Ar", "N2", "He"] * 3})
    table = suggested(lab, maximize="strength", candidates=pool, same="T", count=5)
    assert sorted(table.index) == [3, 4, 5]


@pytest.mark.parametrize(("names", "most"), [("ABCDE", 2), ("ABCDEFGHIJ", 3)])
def test_a_mixture_may_be_held_to_a_few_of_its_parts(names, most):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.multinomial(100, rng.dirichlet([0.3] * len(names), 20)), columns=[*names]
    )
    table["y"] = np.sqrt(table).sum(axis=1).round(1)  # which favours many parts
    rules = [f"count({', '.join(names)}) <= {most}", "abs(A - B) <= 30"]
    space = dict.fromkeys(names, (0, 100))
    parts = hk.suggest(
        table, maximize="y", space=space, constraints=rules, count=3, seed=0
    ).settings
    assert (parts > 0).sum(axis=1).tolist() == [most] * 3
    assert (parts.sum(axis=1) == 100).all()
    assert abs(parts["A"] - parts["B"]).max() <= 30


def test_a_mistyped_row_of_a_mixture_is_named_and_the_total_is_kept(blends):
    blends.loc[3, "Co"] += 0.3
    plan = hk.suggest(blends, maximize="capacity", count=2, seed=0)
    assert "Check the table: Ni, Co and Mn add up to 1, but to 1.3 in row 3." in plan.notes
    np.testing.assert_allclose(plan.settings.sum(axis=1), 1)


def test_a_part_that_has_been_nil_or_that_candidates_lack_counts_in_the_total(blends):
    blends.insert(3, "Al", 0)
    table = suggested(blends, maximize="capacity", space={"Al": (0.05, 0.1)}, count=2)
    np.testing.assert_allclose(table[["Ni", "Co", "Mn", "Al"]].sum(axis=1), 1)
    pool = pd.DataFrame({"Ni": [0.7, 0.6, 0.9], "Co": [0.2, 0.25, 0.2]})
    for space in None, {"Mn": hk.Real(0, 0.3, step=0.05)}:
        table = suggested(blends, maximize="capacity", candidates=pool, space=space, ignore="Al")
        assert table["Mn"].to_dict() == {0: 0.1, 1: 0.15}


@pytest.mark.parametrize("heading", ["crystal_name", "Struktur", "sample"])
def test_candidates_keep_their_names_also_beside_a_few_rows(heading, tmp_path):
    x = np.random.default_rng(0).random(30).round(3)
    every = pd.DataFrame({heading: [f"{n:05}N2.cif" for n in range(30)], "x": x, "y": np.sin(x)})
    every[12:].drop(columns="y").to_csv(path := tmp_path / "pool.csv", index=False)
    best = every[heading][every["y"][12:].idxmax()]
    assert suggested(every[:12], maximize="y", candidates=path, count=1).index.item() == best
    plan = hk.suggest(every[:12], maximize="y", candidates=every[12:], count=1, seed=0)
    assert plan.sheet()[heading].item() == best


@pytest.mark.parametrize("space", [None, {"dose": hk.Real(0.001, 10, log=True)}])
def test_a_control_at_no_dose_leaves_the_log_scale_as_it_is(space):
    doses = np.array([0.001, 0.01, 0.03, 0.3, 1, 10])
    growth = 4 - np.log10(doses / 0.1) ** 2 / 2
    table = pd.DataFrame({"dose": [0, *doses], "growth": [1.5, *growth.round(1)]})
    assert 0.06 < suggested(table, maximize="growth", space=space, count=1)["dose"].item() < 0.17


@pytest.mark.parametrize("wanted", [0.05, 1, 200])
def test_a_result_over_decades_is_matched_on_a_log_scale(wanted):
    T = np.arange(300, 900, 50)
    table = pd.DataFrame({"T": T, "rate": 1e7 * np.exp(-6400 / T)})
    found = suggested(
        table, match={"rate": wanted}, space={"T": hk.Real(300, 850, step=1)}, count=1
    )
    assert 1e7 * np.exp(-6400 / found["T"].item()) == pytest.approx(wanted, rel=0.2)


def test_three_rows_are_enough_and_their_text_is_a_category():
    three = pd.DataFrame({"solvent": ["THF", "DMF", "water"], "T": [20, None, 80], "y": [1, 4, 3]})
    table = suggested(three, maximize="y")
    assert set(table["solvent"]) <= set(three["solvent"])
    assert table["T"].between(20, 80).all()


def test_formulas_come_from_a_template_of_two_variables():
    amounts = [(0, 0), (0.5, 0.5), (1, 0), (0, 1), (0.2, 0.7), (0.7, 0.1)]
    formulas = [f"Ba{1 - x:g}Sr{x:g}Ti{1 - z:g}Zr{z:g}O3" for x, z in amounts]
    frame = pd.DataFrame({"formula": formulas, "Tc": [400 - 300 * x - 100 * z for x, z in amounts]})
    template = "Ba{1-x}Sr{x}Ti{1-z}Zr{z}O3"
    space = dict.fromkeys("xz", hk.Real(0, 1, step=0.1))
    table = suggested(
        frame,
        maximize="Tc",
        formula="formula",
        candidates=template,
        space=space,
        constraints="Sr >= 0.04",
        explore=False,
        count=1,
    )
    assert table["formula"].item() == "Ba0.8Sr0.2TiO3"
    options = {"formula": "formula", "candidates": template, "same": "formula", "count": 3}
    table = suggested(None, maximize="Tc", space={"T": (900, 1200)}, **options)
    assert table[["formula", "T"]].nunique().tolist() == [1, 3]


def test_another_model_and_optimizer_can_be_named(blends):
    plan = hk.suggest(
        blends,
        maximize="capacity",
        model="linear",
        optimizer="de",
        count=1,
        space={"Mn": hk.Real(0.1, 0.3, step=0.001)},
        seed=0,
    )
    first = plan.table.iloc[0]
    assert first["predicted_capacity"] == pytest.approx(100 * first["Ni"] + 50 * first["Co"])
    assert first["Ni"] > blends["Ni"].max() - 0.02


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"maximize": None}, "say what is wanted"),
        ({"minimize": "strength"}, "one goal"),
        ({"match": "strength"}, "COLUMN=VALUE"),
        ({"space": {"TT": (1, 2)}}, 'did you mean "T"'),
        ({"space": {"gas": (1, 2)}}, "holds categories"),
        (
            {"constraints": ["T >= 800", "gas = Ar", "T <= 750"]},
            '"T >= 800" together with "T <= 750";',
        ),
        ({"candidates": pd.DataFrame({"T": [810]})}, 'the candidates lack "gas"'),
        ({"candidates": pd.DataFrame({"T": [800], "gas": "Ar"})}, "in the table already"),
        ({"constraints": "purity > 9"}, "or name it with --results"),
        ({"same": "gass"}, 'did you mean "gas"'),
        ({"same": ["T", "gas"]}, "no setting in which"),
        ({"results": "T", "space": {"T": (1, 2)}}, "is a result, so limit it"),
        ({"bounds": {"strength": (0, 1)}}, "far outside its --bounds"),
        ({"bounds": "strength=100"}, "RESULT=LOW:HIGH"),
        ({"bounds": {"T": (0, 1000)}}, 'unknown result "T"'),
        ({"constraints": "strength = 3"}, "give it a range, or use --match"),
        ({"constraints": "30 <= strength <= 20"}, 'no range for "strength"'),
        ({"candidates": pd.DataFrame({"T": [1, 2], "gas": ["Ar", None]})}, "row 1, .* is empty"),
        ({"candidates": pd.DataFrame({"T": []})}, "candidates have no rows"),
        ({"candidates": "Ba{x}O"}, "needs --formula"),
    ],
)
def test_mistakes_are_refused_with_their_cause(lab, options, words):
    with pytest.raises(hk.InputError, match=words):
        hk.suggest(lab, **{"maximize": "strength"} | options)


def test_what_is_predicted_to_break_a_limit_is_not_predicted_to_beat_the_best_allowed():
    T = np.array([60, 70, 80, 100, 110, 120, 130])
    impurity = (T - 50) / 40 + np.random.default_rng(0).normal(0, 0.05, 7)  # 1 at T = 90
    runs = pd.DataFrame({"T": T, "rate": 0.6 * T, "impurity": impurity.round(2)})
    found = suggested(runs, maximize="rate", constraints="impurity <= 1", count=8)
    promised = found["reason"].str.startswith("Predicted to beat")
    assert (found["predicted_impurity"] > 1).any()
    assert promised.any()
    assert (found["predicted_impurity"][promised] <= 1).all()


def test_the_best_predicted_does_not_claim_to_beat_an_optimum_that_was_made_already():
    runs = pd.DataFrame({"T": range(60, 131, 10), "rate": range(30, 66, 5)})
    first = suggested(runs, maximize="rate", explore=False, count=1).iloc[0]
    assert first["T"] < 130
    assert first["reason"].startswith("The best predicted of those not yet made.")
