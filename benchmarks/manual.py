"""Measure the figures of docs/performance.md, and write them there.

    python -m benchmarks.manual [PART ...]

A part is a function here that returns Markdown, which replaces what stands between the page's
comments of its name. The page gives the methods, so keep it true of any change here.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from scipy.stats import gmean, rankdata

import heurika as hk
from benchmarks.harness import cached, grid, machine
from heurika.reports import style

HERE = Path(__file__).parent
DOCS = HERE.parent / "docs"
PARTS = {}


def part(measure):
    PARTS[measure.__name__] = style.styled(measure)
    return measure


def image(figure, name, description):
    path = f"images/performance-{name}.png"
    (DOCS / path).write_bytes(style.render(figure, "png", dpi=130))
    return f"![{description}]({path})"


def ratio_bars(axes, ratios, label, higher_is_better):
    """Bars from 1 on a log scale, red where the peer is better."""
    values = np.array(list(ratios.values()))
    colours = np.where((values > 1) == higher_is_better, style.BLUE, style.RED)
    bars = axes.barh(list(ratios), values - 1, left=1, color=colours, height=0.65)
    axes.bar_label(
        bars, [f"{v:.0f}" if v >= 10 else f"{v:#.{2 + (v > 1)}g}" for v in values], padding=3
    )
    axes.axvline(1, color=style.INK, linewidth=0.8)
    reach = (max(values.max(), 1) / min(values.min(), 1)) ** 0.18
    axes.set(xscale="log", xlim=(min(values.min(), 1) / reach, max(values.max(), 1) * reach))
    axes.set(xlabel=label, ylim=(len(values) - 0.4, -0.6), xticks=[1], xticklabels=["1"])
    axes.minorticks_off()
    axes.tick_params(axis="y", length=0)


@part
def bbob():
    from benchmarks import searchers

    budgets, shares = [30, 100, 300, 1000, 2500], partial(searchers.shares, dimensions=5)
    shares = partial(shares, instances=range(1, 3))
    curves = {
        "heurika": [shares(searchers.ours("auto"), budgets=[each]).mean() for each in budgets],
        "lq-CMA-ES": shares(searchers.pycma_lq, budgets=budgets).mean(axis=0),
        "BIPOP-CMA-ES": shares(searchers.pycma_bipop, budgets=budgets).mean(axis=0),
        "Dual annealing": shares(searchers.scipy_annealing, budgets=budgets).mean(axis=0),
        "COBYQA": shares(searchers.scipy_cobyqa, budgets=budgets[:2]).mean(axis=0),
    }
    figure, axes = style.new_figure(size=(5.4, 3.3))
    for (name, curve), marker in zip(curves.items(), style.MARKERS, strict=False):
        axes.plot(budgets[: len(curve)], curve, marker=marker, label=name)
        print(name, np.round(curve, 3))
    axes.set(xscale="log", xlabel="evaluations", ylabel="share of targets reached", ylim=(0, None))
    axes.set_xticks(budgets, [f"{each:,}" for each in budgets])
    axes.minorticks_off()
    axes.grid(axis="y")
    axes.legend()
    own, peer = (curves[name][-1] for name in ("heurika", "lq-CMA-ES"))
    return image(
        figure, "bbob", f"After 2,500 evaluations: heurika {own:.2f}, lq-CMA-ES {peer:.2f}"
    )


def beside_best(work, ours, peers, best=min):
    name = best(peers, key=peers.get)
    return [work, float(ours), float(peers[name]), name]


@part
def competitions():
    from benchmarks.competitions import NEGLIGIBLE, PEERS, medians

    def row(work, figures):
        return beside_best(work, figures[0], dict(zip(PEERS, figures[1:], strict=True)))

    rows = []
    for dimensions, runs in (10, 10), (20, 5):
        errors = medians(2022, dimensions, 1000 * dimensions, runs).clip(0) + NEGLIGIBLE
        rows.append(row(f"CEC 2022, {dimensions}-D: error", gmean(errors, axis=1)))
        rows.append(row("Its four compositions alone", gmean(errors[:, 8:], axis=1)))
    rounded = np.vectorize(lambda value: float(f"{value:.5g}") if abs(value) > 1e-8 else 0.0)
    values = rounded(medians(2011, 0, 10_000, 1))
    print(values.T)
    rows.append(row("CEC 2011: mean rank of six", rankdata(values, axis=0).mean(axis=1)))
    return grid(["Lower is better", "heurika", "Best peer", ""], rows)


@part
def other_searches():
    from benchmarks import assisted, fits, orderings, several_objectives

    fronts = [several_objectives.compared(name) for name in several_objectives.HELD_OUT]
    ours, _, theirs, _ = np.array(fronts, object).reshape(-1, 2, 4).T
    rows = [
        [
            f"Several objectives, {budget:,} evaluations: shortfall, %",
            *(float(gmean(each[at].astype(float))) for each in (ours, theirs)),
            "The best on each problem",
        ]
        for at, budget in enumerate(several_objectives.BUDGETS)
    ]
    runs = fits.SEEDS * len(fits.FITS)
    failed = [runs - sum(fits.solved(search, 100)) for search in (fits.ours, fits.restarted)]
    rows.append([f"Curve fits: runs that fail, of {runs}", *failed, "scipy's `least_squares`"])
    gaps = [float(np.mean(orderings.gaps_of(name))) for name in ("auto", "pymoo GA")]
    rows.append(["Orderings: gap to the best known, %", *gaps, "pymoo's GA"])
    errors = [
        (
            assisted.ours("assisted:optimizer=cmaes", case)[0],
            cached("lq_cmaes-{}-{}".format(*case), partial(assisted.lq_cmaes, case))[0],
        )
        for case in assisted.CASES
    ]
    rows.append(["`cmaes` with a surrogate: error", *map(float, gmean(errors)), "lq-CMA-ES"])
    return grid(["Lower is better", "heurika", "Best peer", ""], rows)


@part
def hyperparameters():
    from benchmarks import tuning_search

    own, *peers = gmean([tuning_search.regrets(*task) for task in tuning_search.TASKS]).tolist()
    header = ["Lower is better", "heurika", *tuning_search.SAMPLERS]
    return grid(header, [["Regret, %", own, *peers]])


@part
def pruning():
    from benchmarks import pruning

    print((replays := pruning.replays()).markdown())
    header = ["Regret", "250 epochs", "500", "1,000", "Mean over 100 to 1,000"]
    return grid(header, [row[1:6] for row in replays.rows if row[0] == "The other four"])


@part
def real_pruning():
    from benchmarks import pruning

    searches = pruning.real_searches()
    return grid(["Over no pruning", *searches.header[1:]], searches.rows)


@part
def new_tables():
    from benchmarks.accuracy import TREES
    from benchmarks.new_tables import measure

    found = measure()
    print(found.to_string())
    found.index = [f"{name} ({rows} rows)" for name, rows in found["Rows"].items()]
    peers = {
        "the better tree model's": found[list(TREES)].min(axis=1),
        "the Gaussian process's": found["Gaussian process"],
    }
    figure, panels = style.new_figure(1, 2, size=(style.PAGE, 3), sharey=True)
    means = []
    for axes, (name, errors) in zip(panels, peers.items(), strict=True):
        ratios = found["auto"] / errors
        bars = dict(ratios) | {"Geometric mean": gmean(ratios), "Median": ratios.median()}
        ratio_bars(axes, bars, f"our RMSE over {name}", higher_is_better=False)
        means.append(f"{gmean(ratios):.2f} of {name}")
    covered = found["Coverage %"]
    return (
        f"{image(figure, 'tables', 'Our error is ' + ', and '.join(means))}\n\n"
        f"On these tables the 90% intervals hold {covered.min():.0f}% to {covered.max():.0f}% of "
        "the held-out rows."
    )


@part
def matbench():
    from benchmarks import classes, matbench

    rows = [
        [f"{task}: MAE", f"{np.mean(list(matbench.fold_errors(task))):.4g}", *record.split(", ")]
        for task, (_, _, record) in matbench.TASKS.items()
    ]
    for task, record in zip(classes.MATBENCH, ["Darwin", "MODNet"], strict=True):
        work = f"{task.removeprefix('matbench_')}: balanced accuracy"
        rows.append([work, classes.matbench_row(task)[2], "0.960", record])
    return grid(["Task", "heurika", "Record", ""], rows)


@part
def small_classes():
    from benchmarks import classes

    rows = [classes.small_row(name) for name in classes.HALVES["set aside"]]
    print(rows)
    ratios, held = [row[3] for row in rows], sorted(row[4] for row in rows)
    return (
        f"The log loss is {gmean(ratios):.2f} of CatBoost's, from {min(ratios):.2f} to "
        f"{max(ratios):.2f}. The 90% sets hold the class of {held[0]} to {held[-1]} of the rows, "
        f"but of only {min(row[5] for row in rows)} in the worst class."
    )


@part
def experiments():
    from benchmarks import campaigns

    good, pairs = campaigns.good_settings(), campaigns.earlier_campaigns()
    print(good.markdown(), pairs.markdown())
    pools = good.rows[: len(campaigns.CAMPAIGNS)]
    held = sorted(int(row[-1].rstrip("%")) for row in pools)
    gains = [row[4] for row in pairs.rows]
    header = ["Good settings", *(row[0] for row in pools)]
    found = [[name, *(row[at] for row in pools)] for at, name in [(1, "heurika"), (2, "BayBE")]]
    return (
        f"{grid(header, found)}\n\nThat is {gmean([row[3] for row in pools]):.2f} times as many. "
        f"The 90% intervals held {held[0]}% to {held[-1]}% of the results. With an earlier "
        f"campaign in the table, a batch's mean yield is {gains[-1]:.2f} times as high, from "
        f"{min(gains):.2f} to {max(gains):.2f}."
    )


@part
def speed():
    from benchmarks import cross_validation, overhead, whole_tuning

    ratios = {}
    cross_validation.warm_up()
    for name, model, rows, count in [
        ("SVR", hk.SVR(), 100, 100),
        ("SVR", hk.SVR(), 1000, 20),
        ("KRR", hk.KRR(), 100, 60),
        ("KRR", hk.KRR(), 1000, 12),
    ]:
        raced = cross_validation.race(name, model, *cross_validation.rows_of(rows), count)
        ratios[f"Cross-validating {name}, {rows:,} rows (scikit-learn)"] = raced[4]
    for work, peers, own, _ in overhead.costs():
        fastest = min(peers, key=peers.get)
        name = work.replace("`", "").removesuffix(", named mixed space")
        ratios[f"Overhead of {name} ({fastest})"] = peers[fastest] / own
    ratios["Overhead of bayes, 300 trials (Optuna's TPE)"] = np.divide(
        *overhead.tpe_and_bayes(300, 3)
    )
    timings = [whole_tuning.timings(name) for name in whole_tuning.TABLES]
    print(timings)
    for peer in whole_tuning.PEERS:
        ratios[f"A whole tuning ({peer})"] = gmean(
            [each[peer][0] / own[0] for own, each in timings]
        )
    theirs, own, *_ = overhead.start_up_times().values()
    ratios["Importing, and a first search (import optuna)"] = theirs / own
    print(ratios)
    figure, axes = style.new_figure(size=(style.PAGE, 4.2))
    ratio_bars(axes, ratios, "times as fast as the peer in brackets", higher_is_better=True)
    return image(figure, "speed", "How many times as fast heurika is, for each kind of work")


@part
def versions():
    peers = "optuna", "pymoo", "cma", "minionpy", "catboost"
    return machine(["heurika", "numpy", "scipy", "scikit-learn", "numba", *peers])


def publish(name, text):
    page = DOCS / "performance.md"
    opening, closing = f"<!-- {name} -->\n", f"\n<!-- /{name} -->"
    with FileLock(HERE / ".page.lock"):
        before, rest = page.read_text(encoding="utf-8").split(opening)
        after = rest.split(closing)[1]
        page.write_text(f"{before}{opening}{text}{closing}{after}", encoding="utf-8")


if __name__ == "__main__":
    name, *others = names = sys.argv[1:] or list(PARTS)
    if others:  # a process each, so that none slows another
        for each in names:
            subprocess.run([sys.executable, "-m", "benchmarks.manual", each], check=True)
    else:
        publish(name, PARTS[name]())
