"""The page of a fitted model."""

from heurika.core.wording import listed, shown
from heurika.models.explanation import explain
from heurika.models.model import Model
from heurika.reports.fit_figures import effects
from heurika.reports.method import inputs, model_name
from heurika.reports.page import Block, Page, Section
from heurika.reports.scores import score_table, telling
from heurika.surrogates.classifier import scorer_of
from heurika.tuning.target_kinds import kind_of


def page(model: Model) -> Page:
    columns = model.columns
    facts = {"training rows": f"{len(model.training):,}", "descriptors": len(columns.labels)}
    scores: list[Block] = ["It was not evaluated on held-out rows, so its error is unknown."]
    if model.score is not None:
        rows = {"this model": model.score, "the baseline": model.baseline or {}}
        scores = [score_table(rows, telling(model.score, model.measured, kind_of(model).error))]
    sections = [
        Section("Scores on held-out rows", scores),
        Section("Hyperparameters", [f"It has {shown(model.params)}."] if model.params else []),
        Section("Effects", [effects(model, lambda: explain(model).importance)]),
    ]
    name = model_name(scorer_of(model.estimator))
    verdict = f"It predicts by {name}. Descriptors: {listed(inputs(columns))}."
    return Page(f"Model of {model.target}", verdict, sections, facts)
