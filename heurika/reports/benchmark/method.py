"""The paragraphs of method and findings for a benchmark, with the references that they cite."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib.resources import files
from statistics import mean

from heurika.bench.fronts import REFERENCE
from heurika.bench.results import Benchmark
from heurika.bench.run import REEVALUATIONS, SELECTION_SCORE
from heurika.bench.setup import OptimizerEntry, ProblemEntry, Setup, digest
from heurika.bench.statistics import ALPHA
from heurika.core.wording import listed
from heurika.plugins.specs import split
from heurika.reports.benchmark import latex
from heurika.reports.references import References, bibtex_entries, works

#: In a sentence, a whole citation stands between two of these, which no user's text has.
_MARK = "\0"
_OWN = bibtex_entries(files(__package__).joinpath("references.bib").read_text("utf-8"))
_CITE = {key: _MARK + entry + _MARK for key, entry in _OWN.items()}


def as_text(result: Benchmark) -> tuple[str, list[str]]:
    """The paragraph of method, and its references."""
    pieces, references = _paragraph(result).split(_MARK), References()
    pieces[1::2] = map(references.cite, pieces[1::2])
    return "".join(pieces), references.entries()


def as_latex(result: Benchmark) -> tuple[str, str]:
    """The paragraph of method, and its BibTeX."""
    pieces = _paragraph(result).split(_MARK)
    cited = [dict(_entries(each)) for each in pieces[1::2]]
    pieces[::2] = map(latex.prose, pieces[::2])
    pieces[1::2] = (rf"~\cite{{{','.join(entries)}}}" for entries in cited)
    bibliography = {key: f"{entry}\n" for entries in cited for key, entry in entries.items()}
    return "".join(pieces), "\n".join(bibliography.values())


def findings(result: Benchmark) -> str:
    """The verdict, that of each other measure that has results enough, and the cautions."""
    others = (result.by(m) for m in result.measures if m not in (result.measure, SELECTION_SCORE))
    found = [each.finding for each in others if each.pairs and not each.has_too_few_results]
    claims = " ".join([result.verdict, *found, *result.cautions])
    return claims.replace("No winner:", "No optimizer is a clear winner:")


def _entries(citations: str) -> Iterator[tuple[str, str]]:
    """Each BibTeX entry after its key. A citation in plain words becomes one."""
    for work in works(citations):
        key = f"ref{digest(work)[:6]}"
        plain = f"@misc{{{key},\n  key = {{{key}}},\n  note = {{{latex.text(work)}}}\n}}"
        yield from (bibtex_entries(latex.beyond_ascii(work)) or {key: plain}).items()


def _cited(citation: str) -> str:
    return _MARK + citation + _MARK if citation.strip() else ""


def _paragraph(result: Benchmark) -> str:
    setup = result.in_print.setup
    used = {name: " and ".join(each) for name, each in setup.versions.items()}
    python, _ = used.pop("python", ""), used.pop("platform", "")
    packages = listed(f"{name} {version}" for name, version in used.items())
    software = f"We used {packages} on Python {python}, with seed {listed(setup.seeds)}."
    return " ".join([*_optimizers(result), *_runs(setup), *_statistics(result.in_print), software])


def _described(entry: OptimizerEntry, heading: str) -> str:
    title = re.sub(r" \(\S+\)$", "", entry.title)
    words = re.findall(r"\w+", heading.lower())
    if not title or (words[1:] and set(words) <= set(title.lower().split())):
        return (title or heading) + _cited(entry.citation)
    bracketed = heading.replace(" (", ", ").removesuffix(")") if " (" in heading else heading
    return f"{title} ({bracketed}){_cited(entry.citation)}"


def _settings(members: list[OptimizerEntry]) -> str:
    """All that are not at their defaults, in one optimizer or in the members of a sweep."""
    values = defaultdict[str, list[str]](list)
    for entry in members:
        stated = dict(each.partition("=")[::2] for each in split(entry.label.partition(":")[2]))
        for setting, value in (stated | entry.swept).items():
            values[setting] += [str(value)] * (str(value) not in values[setting])
    return ", ".join(
        f"{setting} ∈ {{{', '.join(each)}}}" if each[1:] else f"{setting} = {each[0]}"
        for setting, each in values.items()
    )


def _optimizers(result: Benchmark) -> Iterator[str]:
    described, entries, tuning = {}, result.setup.optimizers, result.in_print.setup.tuning
    for (name, entry), heading in zip(entries.items(), result.in_print.optimizers, strict=True):
        if entry.sweep:
            swept = _settings([each for each in entries.values() if each.sweep == entry.sweep])
            family = _described(entry, entry.heading.partition(" (")[0])
            described[entry.sweep] = f"{family} with {swept}"
        elif not tuning or heading != tuning.tuned:
            described[name] = _described(entry, heading)
            if (settings := _settings([entry])) and name != entry.label:  # else in its heading
                described[name] += f" with {settings}"
    verb, who = "compared" if result.pairs else "ran", listed(described.values(), len(described))
    yield f"We {verb} {who} on {listed(_suites(result.entries))}."
    yield "Settings that are not stated were at their defaults."
    if tuning:
        ranges = "; ".join(f"{name} {text}" for name, text in tuning.ranges.items())
        yield (
            f"The settings of {tuning.tuned} ({ranges}) were chosen among {tuning.trials} "
            f"candidates by {_described(tuning.tuner, tuning.tuner.heading)}, with {tuning.runs} "
            f"runs of each on {len(tuning.problems)} other problems "
            f"({listed(tuning.problems, 30)}), which take no part in the comparison."
        )


def _suites(problems: list[ProblemEntry]) -> Iterator[str]:
    for suite in dict.fromkeys(entry.suite for entry in problems):
        entries = [entry for entry in problems if entry.suite == suite]
        names = list(dict.fromkeys(entry.name for entry in entries))
        sizes = sorted({entry.dimensions for entry in entries})
        instances = max(len(entry.instances) for entry in entries)
        yield (
            (f"{len(names)} problems" if names[1:] else "one problem")
            + (f" of {suite}" if suite else f" ({listed(names)})")
            + "".join(dict.fromkeys(_cited(entry.citation) for entry in entries))
            + f" in {f'{sizes[0]} to {sizes[-1]}' if sizes[4:] else listed(sizes)} dimensions"
            + f", with {instances} instances of each taking the runs in turn" * (instances > 1)
        )


def _runs(setup: Setup) -> Iterator[str]:
    entries = list(setup.problems.values())
    budgets = {(entry.dimensions, entry.budget) for entry in entries}
    amounts = sorted({budget for _, budget in budgets})
    if len(amounts) == 1:
        budget = f"{amounts[0]:,} evaluations"
    elif len({budget / (size or 1) for size, budget in budgets}) == 1:
        budget = f"{amounts[0] // min(budgets)[0]:,} evaluations a dimension"
    else:
        budget = f"{amounts[0]:,} to {amounts[-1]:,} evaluations, by problem"
    yield (
        f"Each optimizer was run {setup.runs} times on each problem, from the same seeds as the "
        f"others, with a budget of {budget}."
    )
    yield from dict.fromkeys(entry.method for entry in entries if entry.method)
    if any(entry.front for entry in entries):
        ranks = ", on which the ranks rest," * any(e.front and not e.ranked_by for e in entries)
        yield (
            "The non-dominated set of all that a run evaluated was judged by IGD+"
            f"{_CITE['ishibuchi2015']}{ranks} and by its hypervolume"
            f"{_CITE['zitzler1999']} up to {REFERENCE}, with the objectives scaled so that the "
            "reference front spans 0 to 1."
        )
    for size, names in _names_by(entries, lambda entry: entry.front_size):
        yield (
            f"Only {size} of its points were scored{names}, each chosen in turn as the farthest "
            "from those before it by the distance of IGD+."
        )
    for _, names in _names_by(entries, lambda entry: entry.pooled_front):
        yield f"The reference front{names} was the non-dominated set of all the runs together."
    if any(entry.ranked_by_optimum and not entry.front for entry in entries):
        yield (
            "The error of a run is its best feasible value less the optimum, and errors below "
            "1e-8 count as 0."
        )
    if not all(entry.has_optimum or entry.ranked_by for entry in entries):
        yield "Where the optimum is unknown, a run is judged by its best feasible value."
    if shares := [entry.held_out / (1 + entry.held_out) for entry in entries if entry.held_out]:
        yield (
            f"Each run on a table set aside a fold of about {mean(shares):.0%} of the rows, the "
            "same for every optimizer, and searched by cross-validation on the rest. Its model was "
            "then fitted to those, and its held-out score is that on the rows set aside. The "
            "cross-validated score of its result is its selection score, which flatters the model"
            f"{_CITE['cawley2010']}."
        )
    if ranked := dict.fromkeys(entry.ranked_by for entry in entries if entry.ranked_by):
        where = ", where a problem has that" * any(not entry.ranked_by for entry in entries)
        yield f"The ranks rest on the {listed(ranked)}{where}."
    if any(entry.reevaluated for entry in entries):
        yield f"Under noise, its result is the mean of {REEVALUATIONS} further evaluations."


def _names_by(
    entries: list[ProblemEntry], trait: Callable[[ProblemEntry], object]
) -> Iterator[tuple[object, str]]:
    """Each value of a trait, and words that name the problems with it, unless all have it."""
    traits = {entry.name: trait(entry) for entry in entries}
    for value in dict.fromkeys(filter(None, traits.values())):
        names = [name for name in traits if traits[name] == value]
        yield value, f" on {listed(names, len(names))}" * (len(names) < len(traits))


def _statistics(result: Benchmark) -> Iterator[str]:
    if not (pairs := len(result.pairs)):
        return
    who, holm, friedman, same = "The two were compared", "", "", ""
    if pairs > 1:
        control, same = result.control, ", with the same correction"
        who = f"{control} was compared with each rival" if control else "Each pair was compared"
        holm = f", with Holm's correction{_CITE['holm1979']} over these {pairs} comparisons"
        friedman = f"Friedman's test{_CITE['friedman1937']} of the ranks and then "
    yield (
        f"{who} on each problem by Wilcoxon's signed-rank test{_CITE['wilcoxon1945']} of the "
        f"paired runs, two-sided at the level {ALPHA}{holm}."
    )
    if any(entry.held_out for entry in result.entries):
        yield (
            "Since runs on one table share its rows, a difference there also had to pass the "
            f"corrected resampled t-test{_CITE['nadeau2003']}."
        )
    if result.baselines is not None:
        yield f"A winner had to beat {result.baseline} as well."
    yield f"The effect size is Vargha and Delaney's A{_CITE['vargha2000']}."
    if result.across_problems:
        pooled = len(result.setup.by_dimension()) > 1
        yield (
            f"Across problems we used {friedman}Wilcoxon's test of the relative differences of the "
            f"medians{_CITE['demsar2006']}{same}"
            f"{'; the dimensions of a problem were averaged, and count once' * pooled}."
        )
