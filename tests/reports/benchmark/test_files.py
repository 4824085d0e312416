import io
import json
import re
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import heurika as hk
from heurika.reports.benchmark import method, tables
from heurika.reports.benchmark.files import ioh_archive

HOSTILE = r"=1+1 <script> $\frac{$ & 5%_"


class Staying(hk.Optimizer):
    """It stays within 0.05 of one place, so that the results can be told beforehand."""

    name = "staying"
    citation = "@misc{staying2020, author = {{Staying}}, title = {Staying}, year = {2020}}"
    at: float = 0.0

    def default_budget(self, space):
        return 4

    def search(self, task):
        while True:
            task.log(**{"left_$": task.remaining})
            yield self.at + 0.05 * task.rng.uniform(-1, 1, (2, task.dimensions))


def line(name, dimensions=1, **options):
    options = {"vectorized": True, "optimum": 0} | options
    return hk.Problem(name, lambda X: X[:, 0], [(0, 200)] * dimensions, **options)


def bench(places, problems, **options):
    optimizers = {name: Staying(at=at) for name, at in places.items()}
    return hk.benchmark(optimizers, problems, **{"runs": 8, "budget": 4} | options)


def test_every_file_is_written_and_a_users_text_stays_text_in_each(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    problem = line(HOSTILE, constraints=[lambda X: X[:, 0] - 150], variables=[HOSTILE])
    result = bench({HOSTILE: -0.5, "second": 0, "never-feasible": 0.9}, problem)
    hk.write_benchmark(result, "~")

    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    for stem in "summary", "curves", "designs", "logs":
        assert pd.read_csv(tmp_path / f"{stem}.csv")["optimizer"][0] == "'" + HOSTILE
    assert not any(r"\frac" in path.read_text() for path in tmp_path.glob("*.tex"))
    for stem in "convergence", "targets", "critical-difference", "boxes", "logs":
        assert HOSTILE in "".join(ElementTree.parse(tmp_path / f"{stem}.svg").getroot().itertext())
        assert (tmp_path / f"{stem}.pdf").read_bytes().startswith(b"%PDF")

    ends = pd.read_csv(tmp_path / "curves.csv").query("evaluations == 4")
    assert ends["median"].tolist() == pytest.approx(result.summary["median"].tolist())
    assert json.loads((tmp_path / "settings.json").read_text()) == result.settings
    pd.testing.assert_frame_equal(hk.read_benchmark(tmp_path).runs, result.runs)
    with pytest.raises(hk.InputError, match="exists"):
        hk.write_benchmark(result, tmp_path)


def test_the_papers_table_has_means_the_best_in_bold_marks_and_their_counts():
    places = {"better": -0.5, "ours": 0, "same": 0, "worse": 0.5}
    result = bench(places, [line("one"), line("two")], control="ours")
    lines = dict(tables.printed(result))["errors"].splitlines()
    header, first, _, counts, ranks = (row[:-3].split(" & ") for row in lines if " & " in row)
    assert header == ["Problem", "ours", "better", "same", "worse"]
    errors = result.runs.query("problem == 'one' and optimizer == 'ours'")["error"]
    assert first[1].replace("$-$", "-") == rf"{errors.mean():.2E}\,$\pm$\,{errors.std():.2E}"
    assert [cell.startswith(r"\textbf") for cell in first[1:]] == [False, True, False, False]
    assert [cell[-4:] for cell in first[2:]] == ["$-$}", "$=$}", "$+$}"]
    assert counts[1:] == ["", "0/0/2", "0/2/0", "2/0/0"]
    assert ranks[1:] == ["2.50", "1.00", "2.50", "4.00"]


def test_the_method_cites_each_optimizer_suite_and_test_and_nothing_else():
    options = {"runs": 2, "budget": 30, "dimensions": [2, 3], "workers": 1, "control": "Ours"}
    optimizers = {"Ours": Staying(), "b": Staying(at=0.5), "c": Staying(at=0.1)}
    result = hk.benchmark(optimizers, "bbob:functions=1-2", **options)
    paragraph, bibliography = method.as_latex(result)
    cited = set(re.findall(r"\\cite\{(.*?)\}", paragraph))
    assert cited == set(re.findall(r"@\w+\{(.*?),", bibliography))
    tests = {"wilcoxon1945", "holm1979", "vargha2000", "friedman1937", "demsar2006"}
    assert cited == {"staying2020", "hansen2009bbob", *tests}
    for fact in "at = 0.5", "2 problems of BBOB", "2 and 3 dimensions", "30 evaluations", "ioh ":
        assert fact in method.as_text(result)[0]


def test_the_method_states_the_fixed_settings_of_a_sweep_too():
    result = hk.benchmark("de:population=20|50,weight=0.123", line("one"), runs=1, budget=4)
    assert "with population ∈ {20, 50}, weight = 0.123 on" in method.as_text(result)[0]


def test_measures_are_numbered_from_one_and_have_a_finding_only_with_results_enough():
    measures = {"width": lambda result: result.params[0], "depth": lambda result: result.value}
    result = bench({"a": 0, "b": 0.5}, [line("one"), line("two", measures=measures)], runs=2)
    assert method.findings(result).count("too few") == 1
    result = bench({"a": 0, "b": 0.5}, [line("one"), line("two", measures=measures)], runs=6)
    assert "a is significantly better than b over 6 runs, by the width" in method.findings(result)
    front = hk.Problem("front", lambda x: [x[0], -x[0]], [(0, 1)], objectives=2)
    result = hk.benchmark("random", [front, line("two", measures=measures)], runs=1, budget=4)
    assert list(dict(tables.printed(result))) == ["errors", "hypervolume", "measure-1", "measure-2"]


def test_a_paper_has_its_own_names_for_optimizers_unless_two_would_share_one():
    result = hk.benchmark(["de", "pso", "PSO=random"], line("one"), runs=1, budget=4, control="de")
    assert (result.in_print.optimizers, result.in_print.control) == (["DE", "pso", "PSO"], "DE")


def test_a_paper_on_tuning_says_what_its_numbers_are():
    options = {"runs": 2, "budget": 5, "workers": 1}
    result = hk.benchmark(["random", "de"], "tuning:table=bifurcation,model=krr", **options)
    printed, runs = dict(tables.printed(result)), result.runs.query("optimizer == 'de'")
    assert "of the held-out RMSE over 2 runs" in printed["errors"]
    pooled = np.sqrt(np.mean(runs["held-out RMSE"] ** 2))
    assert f"{pooled:.6G}" in printed["errors"]
    assert result.summary["mean"].iloc[1] == pytest.approx(pooled)
    assert "selection score, which flatters the model" in printed["measure-1"]
    assert f"{runs['value'].mean():.6G}" in printed["measure-1"]
    assert "designs" not in printed
    assert "The ranks rest on the held-out RMSE." in method.as_text(result)[0]


def test_the_logs_have_the_fields_that_ioh_itself_writes(tmp_path):
    import ioh

    problem = ioh.get_problem(3, 1, 2)
    problem.attach_logger(logger := ioh.logger.Analyzer(root=str(tmp_path)))
    problem([0, 0])
    problem.reset()
    logger.close()
    theirs = json.loads(next(tmp_path.rglob("*.json")).read_text())

    result = bench({"a": 0}, line("F3", 2), runs=1)
    archive = zipfile.ZipFile(io.BytesIO(ioh_archive(result)))
    ours = json.loads(archive.read("1-a/IOHprofiler_f3.json"))
    parts = [
        [each, each["scenarios"][0], each["scenarios"][0]["runs"][0]] for each in (ours, theirs)
    ]
    assert [list(part) for part in parts[0]] == [list(part) for part in parts[1]]
    data = pd.read_csv(archive.open(f"1-a/{ours['scenarios'][0]['path']}"), sep=" ")
    assert list(data) == theirs["attributes"]
    values = line("F3", 2).solve(Staying(), budget=4, seed=result.runs["seed"][0]).history.values
    best = np.minimum.accumulate(values)[data["evaluations"] - 1]
    assert data["raw_y"].tolist() == pytest.approx(best)


MANUSCRIPT = r"""\documentclass[%s]{elsarticle}
\usepackage{booktabs,graphicx}\graphicspath{{paper/}}
\begin{document}
\input{paper/section}\clearpage
\input{paper/summary}\clearpage\input{paper/tests}\input{paper/centre-bias}
\bibliographystyle{elsarticle-num}\bibliography{paper/references}
\end{document}
"""


@pytest.fixture(scope="module")
def manuscript(tmp_path_factory):
    """Of many optimizers with long names, on many problems of every kind."""
    folder = tmp_path_factory.mktemp("manuscript")
    design = line(
        HOSTILE + "λ CO₂ ≈ ℓ₁ Łódź ą 中 Ж\x7f", 3, constraints=[lambda X: X - 150], timed=True
    )
    tuning = hk.suite("tuning", table="bifurcation", model="krr")
    problems = [
        design,
        *tuning,
        *(line(f"a rather long name {n}", d) for n, d in [(0, 3), *enumerate([2] * 33)]),
    ]
    places = {f"optimizer (algorithm={'long' * 3}{n})": n / 10 for n in range(8)}
    hk.write_benchmark(
        bench({HOSTILE: -0.5} | places, problems, runs=2, control=HOSTILE), folder / "paper"
    )
    return folder


@pytest.mark.latex
@pytest.mark.parametrize("layout", ["preprint,12pt", "5p,twocolumn"])
def test_the_section_compiles_within_the_margins(manuscript, layout):
    (manuscript / "main.tex").write_text(MANUSCRIPT % layout)
    pdflatex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    for command in pdflatex, ["bibtex"], pdflatex, pdflatex:
        run = subprocess.run([*command, "main"], cwd=manuscript, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout[-2000:]
    assert not re.findall(r".*(?:Overfull|too large|undefined|multiply defined).*", run.stdout)


def test_a_citation_in_plain_words_is_kept():
    class Cited(hk.Random):
        citation = "Rao & Savsani, 2011"

    problem = hk.Problem("line", sum, [(0, 1)])
    result = hk.benchmark(Cited(), problem, runs=1, budget=5)
    assert "(Rao & Savsani, 2011)" in method.as_text(result)[0]
    paragraph, bibliography = method.as_latex(result)
    key = re.search(r"\\cite\{(\w+)\}", paragraph)[1]
    assert bibliography.startswith(f"@misc{{{key},")
    assert r"note = {Rao \& Savsani, 2011}" in bibliography


def test_a_hybrid_cites_each_part_whether_in_plain_words_or_in_bibtex():
    class Plain(hk.Random):
        citation = "Rao & Savsani, 2011"

    class Spaced(hk.Random):
        citation = "@misc{yang2009,\n author = {Yang, Xin-She},\n\n year = {2009}\n}"

    chain = hk.Chain(stages=[Plain(), Spaced()])
    result = hk.benchmark(chain, hk.Problem("line", sum, [(0, 1)]), runs=1, budget=6)
    assert "(Talbi, 2002; Rao & Savsani, 2011; Yang, 2009)" in method.as_text(result)[0]
    paragraph, bibliography = method.as_latex(result)
    key = re.search(r"\\cite\{talbi2002hybrids,(\w+),yang2009\}", paragraph)[1]
    assert f"@misc{{{key}," in bibliography
    assert bibliography.count("Savsani") == 1
