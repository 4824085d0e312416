import csv
import html
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.reports.method import tuning_method
from heurika.reports.references import References
from heurika.surrogates.blend import Blend


def test_the_page_leads_with_the_verdict_and_refers_to_no_other_file(reported, kind):
    result, folder = reported(kind)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert result.verdict in html.unescape(re.search(r"</h1>\s*<p[^>]*>(.*?)</p>", page, re.S)[1])
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="(.*?)"', page)
    )
    assert page.count("<img ") == len(list(folder.glob("*.svg"))) > 2


def test_a_users_names_stay_text_in_the_page_the_figures_and_the_tables(reported, kind):
    _, folder = reported(kind)
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert not re.search("<script|<i>|<img src=x", page)
    assert "&lt;i&gt;T" in page
    for figure in folder.glob("*.svg"):
        assert not any(node.tag.endswith("script") for node in ElementTree.parse(figure).iter())
    for table in folder.glob("*.csv"):
        rows = csv.reader(table.read_text(encoding="utf-8").splitlines())
        assert not any(cell.startswith("=") for row in rows for cell in row)


def test_the_figure_and_the_file_of_predictions_hold_the_held_out_ones(reported):
    tuned, folder = reported("tune")
    expected = tuned.predictions[["measured", "predicted"]]
    drawn = hk.figures(tuned)["predicted"].axes[0].collections[0].get_offsets()
    np.testing.assert_array_equal(drawn, expected)
    np.testing.assert_allclose(pd.read_csv(folder / "predictions.csv")[expected.columns], expected)


def test_the_confusion_matrix_counts_classes_whose_labels_are_fractions():
    y = pd.Series([0.5] * 5 + [1.5] * 7, dtype="category")
    tuned = hk.tune("linear", np.c_[np.r_[0:5, 50:57]], y, cv=2, seed=0)
    assert [each.get_text() for each in tuned.plot("confusion").axes[0].texts] == ["5", "7"]


def test_the_descriptor_that_matters_comes_first(reported):
    labels = hk.figures(reported("tune")[0])["importance"].axes[0].get_yticklabels()
    assert labels[0].get_text() == "<script>a</script>"


def test_the_method_says_what_was_done(reported):
    page = (reported("tune")[1] / "report.html").read_text(encoding="utf-8")
    method = re.search("<blockquote>(.*?)</blockquote>", page)[1]
    for fact in ("kernel ridge", "30 samples", "20 candidates", "3 outer folds", "seed 0"):
        assert fact in method


def test_force_leaves_nothing_of_an_earlier_run(tmp_path):
    table = hk.load("bifurcation")
    hk.write_report(hk.tune("linear", table, cv=2, seed=0), tmp_path)
    unscored = hk.tune("linear", table, evaluate=False)
    with pytest.raises(hk.InputError, match="--force"):
        hk.write_report(unscored, tmp_path)
    hk.write_report(unscored, tmp_path, force=True)
    assert not (tmp_path / "predictions.csv").exists()


def test_drawing_leaves_matplotlibs_settings_alone(reported):
    with matplotlib.rc_context({"font.size": 21}):
        hk.figures(reported("tune")[0])
        assert matplotlib.rcParams["font.size"] == 21


@pytest.mark.parametrize(("objectives", "panels"), [(2, 1), (3, 3), (5, 1)])
def test_a_front_is_drawn_for_any_number_of_objectives(objectives, panels):
    box = [(0, 1)] * objectives
    result = hk.minimize(lambda x: x, box, objectives=objectives, optimizer="random", budget=60)
    figure = hk.plot_front(result)
    assert len(figure.axes) == panels
    if objectives == 2:
        drawn = figure.axes[0].collections[-1].get_offsets()
        np.testing.assert_array_equal(drawn, result.front[["value_1", "value_2"]])


def test_the_page_shows_the_tables_warnings_and_its_rows_keep_their_ids(tmp_path):
    rng = np.random.default_rng(0)
    ids, formulas = [f"KM-{n:03}" for n in range(20)], [f"Ni{n + 1}Al" for n in range(20)]
    frame = pd.DataFrame({"sample": ids, "formula": formulas, "T": 300, "y": rng.normal(size=20)})
    table = hk.read_table(frame, formula="formula", features=["T", "mean_atomic_number"])
    tuned = hk.tune("mean", table, cv=2)
    page = html.unescape(hk.write_report(tuned, tmp_path).read_text(encoding="utf-8"))
    for text in page, repr(tuned):
        assert '"T" is constant' in text
    assert pd.read_csv(tmp_path / "predictions.csv")["sample"].tolist() == ids


def test_the_method_takes_its_titles_from_the_components(tmp_path):
    class Guessing(hk.Random):
        title = "sheer luck"
        citation = "Brooks 1958"

    class Kernel(hk.KRR):
        title = "a kernel of our own"

    tuned = hk.tune(Kernel(), hk.load("bifurcation"), optimizer=Guessing(), budget=3, cv=2)
    method = tuning_method(tuned, References())
    assert "by a kernel of our own" in method
    assert "sheer luck" in method
    assert "(Brooks 1958)" in method


def test_a_model_that_cannot_be_saved_costs_no_earlier_file(tmp_path, monkeypatch):
    def refuse(model):
        raise hk.InputError("it cannot be saved")

    hk.write_report(hk.tune("mean", hk.load("bifurcation"), evaluate=False), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr("heurika.models.file.model_bytes", refuse)
    with pytest.raises(hk.InputError, match="cannot be saved"):
        hk.write_report(hk.tune("linear", hk.load("bifurcation"), evaluate=False), tmp_path, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_target_of_decades_gets_positive_bounds_log_axes_and_its_groups_errors():
    rng, lot = np.random.default_rng(0), pd.Series(np.arange(60) // 4, name="lot")
    X = pd.DataFrame({"x": rng.uniform(-8, 8, 60)})
    y = np.exp(X["x"] + 0.3 * rng.normal(size=60)).rename("sigma")
    model = Blend([hk.Linear()], [1.0], target_scale="log")
    tuned = hk.tune(model, hk.Table(X, y, lot), seed=0)
    assert (tuned.model.predict_interval({"x": [-20, 0]})["lower"] > 0).all()
    drawn = hk.figures(tuned)
    assert [drawn[name].axes[0].get_yscale() for name in ("predicted", "effects")] == ["log"] * 2
    misses = tuned.predictions.filter(like="predicted").sub(y, axis=0)[lot == 3]
    assert tuned.errors_by_group.loc[3, "mae"] == pytest.approx(misses.abs().to_numpy().mean())


def test_the_page_names_the_worst_row_and_lists_what_the_method_cites(reported):
    tuned, folder = reported("tune")
    page = html.unescape((folder / "report.html").read_text(encoding="utf-8"))
    worst = (tuned.predictions["predicted"] - tuned.predictions["measured"]).abs().idxmax()
    assert re.search("Largest errors</h2>.*?<td>(.*?)</td>", page, re.DOTALL)[1] == worst
    assert "(Varma and Simon, 2006)" in page
    assert "@article{varma2006" in (folder / "references.bib").read_text(encoding="utf-8")


def test_a_tunings_report_has_the_fit_first_and_the_trials_last(reported):
    page = (reported("tune")[1] / "report.html").read_text(encoding="utf-8")
    headings = [each for each in re.findall("<h2>(.*?)</h2>", page) if each != "Notes"]
    assert headings[:2] + headings[-2:] == ["Predictions", "Importance", "Search", "Trials"]


def test_a_search_has_a_report_with_its_best_trial_first(tmp_path):
    result = hk.maximize(lambda n: -abs(n - 7), {"n": hk.Integer(0, 9)}, optimizer="grid")
    page = hk.write_report(result, tmp_path, names=["gain"]).read_text(encoding="utf-8")
    first = re.search("<h2>Trials.*?<tbody>(.*?)</tr>", page, re.DOTALL)[1]
    assert re.findall(">([^<]+)</td>", first)[1] == "7"
    assert sorted(pd.read_csv(tmp_path / "trials.csv")["n"]) == list(range(10))
    assert "gain" in (tmp_path / "convergence.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"constraints": [lambda x: 1]}, "No feasible trial"),
        ({"lean": True}, "Best value"),
        ({"budget": 1}, "Best value"),
    ],
    ids=["infeasible", "lean", "one trial"],
)
def test_any_search_has_a_report(tmp_path, options, verdict):
    result = hk.minimize(sum, [(0, 1)], **{"optimizer": "random", "budget": 20} | options)
    assert verdict in hk.write_report(result, tmp_path).read_text(encoding="utf-8")


def test_the_choice_none_is_not_shown_as_missing(tmp_path):
    result = hk.minimize(lambda depth: depth or 0, {"depth": [3, None]}, optimizer="grid")
    hk.write_report(result, tmp_path)
    assert "at depth=None" in repr(result)
    written = pd.read_csv(tmp_path / "trials.csv", keep_default_na=False)
    assert (sorted(written["depth"]), set(written["error"])) == (["3", "None"], {""})
