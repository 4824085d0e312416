"""Summaries and `plot`, without a kernel."""

import re
from html import unescape
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pandas as pd
import pytest

import heurika as hk

TAGS = {"div", "style", "p", "b", "dl", "dt", "dd", "code", "details", "summary"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
MARKUP = "<script>a</script>"


def text_of(result):
    """What a reader sees, once it is sure that the only elements are the summary's own."""
    html, tags, parser = result._repr_html_(), set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(html)
    assert tags <= TAGS
    assert "mathjax_ignore" in html
    return " ".join(unescape(re.sub("<[^>]*>", " ", html.partition("</style>")[2])).split())


def scripted(values, **options):
    """A search whose trials have these values."""
    remaining = iter(values)
    options = {"optimizer": "random", "budget": len(values), "seed": 0} | options
    return hk.minimize(lambda x: next(remaining), [(0, 1)], **options)


def test_a_summary_has_the_verdict_and_names_the_figures_of_the_report(reported, kind):
    result, folder = reported(kind)
    text = text_of(result)
    assert result.verdict in text
    assert "</title><i>T</i>" in text
    assert set(text.rpartition(": ")[2].split(", ")) == {path.stem for path in folder.glob("*.svg")}


@pytest.mark.parametrize(
    "make",
    [
        lambda tuned: tuned.model,
        lambda tuned: tuned.dataset.table,
        lambda tuned: hk.explain(tuned.model),
        lambda tuned: hk.sweep(tuned.model, MARKUP),
        lambda _: hk.minimize(lambda **_: 0, {MARKUP: [r"$\frac{$", "<i>"]}, budget=2),
    ],
    ids=["model", "table", "explanation", "sweep", "search"],
)
def test_a_users_names_stay_text_in_the_other_summaries_and_figures(reported, make, tmp_path):
    result = make(reported("tune")[0])
    assert MARKUP in text_of(result)
    for figure in hk.figures(result).values():
        figure.savefig(tmp_path / "figure.svg")
        assert "<script>" not in (tmp_path / "figure.svg").read_text(encoding="utf-8")


def test_results_without_figures_have_a_summary(reported):
    assert MARKUP in text_of(hk.describe(reported("tune")[0].dataset.table))
    assert "1,000 bags" in text_of(reported("anomalies")[0].bags)
    biased = hk.testing.Finding("centre bias", "warning", MARKUP, "shift it")
    text = text_of(hk.testing.Findings([hk.testing.Finding("is quiet", "passed"), biased]))
    assert f"1 passed, 0 failed, 1 warned. centre bias: {MARKUP}. To mend it, shift it." in text


def test_a_wide_table_is_cut_but_none_of_its_warnings():
    y = pd.Series(np.arange(50.0) ** 2, name="y")
    X = pd.DataFrame(np.ones((50, 200))).add_prefix("c").assign(copy=y)
    text = text_of(hk.Table(X, y))
    assert "The first 30 of 202 columns are shown." in text
    assert '"copy" may leak the target' in text


def test_the_line_of_a_search_steps_down_at_each_new_best():
    axes = scripted([5, 7, 3, np.nan, 4, 2, 6]).plot(names=["cost"]).axes[0]
    assert axes.lines[0].get_xydata().tolist() == [[0, 5], [2, 3], [5, 2], [6, 2]]
    assert (axes.get_ylabel(), axes.get_yscale()) == ("cost", "linear")


@pytest.mark.parametrize("values", [[9, 8, 1e-9], [1e308, 1e308, 5e-324, 0], [1]])
def test_values_of_any_size_are_drawn_and_many_decades_on_a_log_axis(values):
    figure = scripted(values).plot()
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    assert figure.axes[0].get_yscale() == ("log" if values[1:] else "linear")


def test_a_long_lean_search_has_a_short_summary_and_a_light_figure():
    box = [(-1, 1)] * 100
    options = {"optimizer": "random", "budget": 30_000, "vectorized": True, "lean": True}
    result = hk.minimize(lambda x: x.sum(axis=1), box, **options)
    assert "The first 25 of 100 rows are shown." in text_of(result)
    assert len(result.plot().axes[0].collections[0].get_offsets()) == 10_000
    assert list(hk.figures(result)) == ["convergence", "diversity"]


def test_the_summary_of_a_front_has_both_of_its_ends():
    result = scripted([(n, 100 - n) for n in range(40)], objectives=2, optimizer="nsga2")
    assert re.search(r"value_1 value_2 x0 0 0 100 .* 39 39 61 ", text_of(result))
    assert result.plot(names=["a", "b"]).axes[0].get_ylabel() == "b (minimized)"


def test_a_waterfall_leads_from_the_typical_prediction_to_the_rows():
    X = pd.DataFrame({"a": [0, 1, 2, 3] * 2, "b": [0] * 4 + [2] * 4}, list("stuvwxyz"))
    model = hk.tune("linear", X, 2 * X["a"] - X["b"], evaluate=False).model
    bars = hk.explain(model).plot(row="z").axes[0].patches
    steps = [(bar.get_x(), bar.get_width()) for bar in bars]
    np.testing.assert_allclose(steps, [(2, 3), (5, -1)], atol=1e-9)


def test_a_wrong_name_or_option_is_refused_with_the_right_ones():
    result = scripted([1, 2])
    with pytest.raises(hk.InputError, match='did you mean "convergence"'):
        result.plot("converge")
    with pytest.raises(hk.InputError, match='unknown option "row"; choose from names'):
        result.plot(row=1)
    with pytest.raises(hk.InputError, match=r"nothing to draw\. No feasible trial"):
        scripted([1, 2], constraints=[lambda x: 1]).plot()


def test_a_saved_figure_has_truetype_fonts_and_200_dpi_unless_the_user_set_others(tmp_path):
    figure = scripted([2, 1]).plot()  # 4.8 inches wide
    figure.savefig(tmp_path / "figure.pdf")
    assert b"/Type3" not in (tmp_path / "figure.pdf").read_bytes()
    for settings, width in ({}, 960), ({"savefig.dpi": 50}, 240):
        with matplotlib.rc_context(settings):
            figure.savefig(tmp_path / "figure.png")
        assert matplotlib.image.imread(tmp_path / "figure.png").shape[1] == width


def test_axes_have_the_units_of_the_table_also_for_a_saved_model(tmp_path):
    rows = "".join(f"{x},{x * x}\n" for x in range(12))
    (tmp_path / "t.csv").write_text(f"time,Tc\nh,K\n{rows}")
    tuned = hk.tune("linear", hk.read_table(tmp_path / "t.csv", target="Tc"), cv=2)
    assert tuned.plot().axes[0].get_xlabel() == "measured Tc (K)"
    hk.save_model(tuned.model, tmp_path / "model.heurika")
    axes = hk.sweep(hk.load_model(tmp_path), "time").plot().axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("time (h)", "Tc (K)")
