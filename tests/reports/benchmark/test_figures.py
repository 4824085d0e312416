from itertools import combinations

import numpy as np

from heurika.reports.benchmark.figures import ties


def test_a_tie_that_passes_over_another_optimizer_is_an_arc_and_no_bar():
    tied = {frozenset(pair) for pair in ("ac", "cd", "ce", "de")}
    assert ties({"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}, tied) == ([list("cde")], [("a", "c")])


def test_the_diagram_joins_the_tied_pairs_and_no_others():
    rng = np.random.default_rng(0)
    for _ in range(200):
        ranks = dict(zip("abcdef", rng.integers(1, 7, 6), strict=True))
        tied = {frozenset(pair) for pair in combinations(ranks, 2) if rng.random() < 0.7}
        bars, arcs = ties(ranks, tied)
        spans = [[n for n in ranks if ranks[bar[0]] <= ranks[n] <= ranks[bar[-1]]] for bar in bars]
        joined = [*arcs, *(pair for span in spans for pair in combinations(span, 2))]
        assert set(map(frozenset, joined)) == tied
