"""One search in a journal: storing its trials, and resuming by replaying them.

A *segment* is a stretch of trials that one plan proposed. The last is replayed; a change of plan,
or a replay that diverges, starts a new one that inherits every trial before it.

A trial's ``numbers`` are little-endian doubles: the point, the codes, the values and the violation.
So are its ``inequalities``, ``equalities`` and ``residuals``, if it has any. Its ``curve`` is 1 if
it was pruned and else 0, followed by its reports. Its ``time`` is when it was stored.
"""

import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from time import time
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.loop import WARM_STARTS, Batch, SearchLoop, SearchPlan
from heurika.core.objective import Direction, check_directions
from heurika.core.outcomes import KINDS, Outcomes
from heurika.core.pruning import Curve
from heurika.core.space import Space
from heurika.core.trials import Trials
from heurika.plugins.lookup import current_spec
from heurika.running.journal.description import describe_space, is_widened
from heurika.running.journal.file import STATISTICS, JournalFile
from heurika.running.plan import Diverged, Location, start_loop

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = "number, numbers, error, details, inequalities, equalities, curve, residuals, checksum"
_INSERT = f"INSERT OR REPLACE INTO trials (segment, {_COLUMNS}, time) VALUES (?{', ?' * 10})"
#: The cause of an empty segment, before which the points are those of a narrower space.
WIDENED = "wider ranges"
_NEW_SEGMENT = "INSERT INTO segments (search, cause, settings) VALUES (?, ?, ?)"
#: So many trials are read at a time, or fewer of a fit, so that a page is a few megabytes.
PAGE = 20_000
_NAN = np.array(np.nan, "<f8").tobytes()


class Records(NamedTuple):
    """Trials of one segment, with their numbers in it."""

    numbers: list[int]
    points: Floats
    codes: Floats
    outcomes: Outcomes


class Segment(NamedTuple):
    """Its ``settings`` are those of its plan; measurements have none."""

    id: int
    cause: str
    settings: dict[str, Any]
    size: int


def _rows(segment: int, trials: Records) -> Iterator[tuple[Any, ...]]:
    """The rows that `_INSERT` takes."""
    (numbers, points, codes, outcomes), now = trials, time()
    parts = points, codes, outcomes.values, outcomes.violations[:, None]
    matrix = np.concatenate(parts, axis=1, dtype="<f8")
    arrays = [dict(enumerate(outcomes.constraints.get(kind, ()))) for kind in KINDS]
    arrays += [{row: np.r_[c.pruned, c.values] for row, c in outcomes.curves.items()}]
    optional: list[dict[int, Any]] = [
        {row: e.encode(errors="backslashreplace").decode() for row, e in outcomes.errors.items()},
        {row: _json(details) for row, details in outcomes.details.items()},
    ]
    for each in *arrays, outcomes.residuals:
        optional.append({row: array.astype("<f8").tobytes() for row, array in each.items()})
    for row, number in enumerate(numbers):
        cells = matrix[row].tobytes(), *[column.get(row) for column in optional]
        yield segment, number, *cells, _checksum(segment, number, *cells), now


def _json(details: Any) -> str:
    return json.dumps(details, default=lambda v: v.tolist() if hasattr(v, "tolist") else repr(v))


def _checksum(segment: int, number: int, *cells: Any) -> int:
    """A CRC-32 of a trial's cells, under its place. Negative if one holds the wrong type."""
    numbers, error, details, *more = cells
    try:
        if error or details or any(more):
            numbers += f"{error or ''}{details or ''}".encode() + b"".join(filter(None, more))
        return zlib.crc32(numbers) + ((segment * 1000003 + number) % (1 << 30) << 32)
    except TypeError:
        return -1


class SearchLog:
    """The trials of the search called ``name``. A journal for another problem is refused."""

    def __init__(
        self,
        journal: JournalFile,
        space: Space,
        directions: Sequence[Direction],
        identity: Mapping[str, Any] | None = None,
        name: str = "",
    ) -> None:
        check_directions(directions)  # before they are stored
        self.journal, self.space, self.directions = journal, space, directions
        problem = {**(identity or {}), "direction": list(directions)}
        problem["space"] = given = describe_space(space)
        #: The description of the space, while the journal still has a narrower one.
        self._wider = None
        if not name and is_widened(stored := journal.problems().get("", {}).get("space"), space):
            problem["space"], self._wider = stored, given
        self.search = journal.claim_search(name, problem)
        self._segment: int | None = None
        #: The cause and settings of a segment that has no trial yet.
        self._opening: tuple[str, dict[str, Any]] = "", {}
        self._diverged = False
        self._has_run = False
        self._inherited = 0
        self._revised: dict[str, Any] | None = None  # settings to put in place of the segment's

    def segments(self) -> list[Segment]:
        """Its segments, in order."""
        size = "SELECT count(*) FROM trials WHERE segment = id"
        query = f"SELECT id, cause, settings, ({size}) FROM segments WHERE search = ? ORDER BY id"
        return [
            Segment(id, cause, self.journal.settings(text), size)
            for id, cause, text, size in self.journal.read(query, self.search)
        ]

    def last_segment(self) -> int:
        """The id of the latest segment; 0 if there is none."""
        query = "SELECT max(id) FROM segments WHERE search = ?"
        return int(self.journal.read(query, self.search)[0][0] or 0)

    def trials(self, segments: Sequence[Segment] | None = None) -> Trials:
        """The stored trials of these segments, or of all."""
        trials = Trials(self.space, self.directions)
        query = "SELECT max(id) FROM segments WHERE search = ? AND cause = ?"
        widened = self.journal.read(query, self.search, WIDENED)[0][0] or 0
        for segment, *_ in self.segments() if segments is None else segments:
            before, numbers = len(trials), [-1]
            query = "SELECT max(length(residuals)) FROM trials WHERE segment = ?"
            size = 1 + PAGE // (1 + (self.journal.read(query, segment)[0][0] or 0) // 200)
            while page := self.read(segment, numbers[-1] + 1, size):
                points = self.space.locate(page.codes) if segment < widened else page.points
                trials.add(points, page.codes, page.outcomes)
                numbers += page.numbers
            query = "SELECT first + 0, stage, figures FROM batches WHERE segment = ? ORDER BY 1"
            batches = self.journal.read(query, segment)
            edges = before + np.searchsorted(numbers[1:], [*(each[0] for each in batches), np.inf])
            for (_, stage, text), first, end in zip(batches, edges, edges[1:], strict=False):
                if end > first:
                    statistics = text and self.journal.valid(text, STATISTICS)
                    trials.log.add(int(first), int(end), stage, statistics)
        return trials

    def made_by(self) -> dict[str, int]:
        """How many of the stored trials each optimizer and seed made."""
        counts: Counter[str] = Counter()
        for _, _, settings, size in self.segments():
            maker = "earlier measurement"
            if settings:
                label = settings.get("label") or settings["optimizer"]["name"]
                maker = f"{label}, seed {settings['seed']}"
            counts[maker] += size
        return dict(+counts)

    def failures(self) -> list[tuple[int, int, str]]:
        """The segment, number and error of each trial that failed."""
        return self.journal.read(
            "SELECT segment, number, error FROM trials JOIN segments ON segment = id "
            "WHERE search = ? AND error IS NOT NULL",
            self.search,
        )

    def read(self, segment: int, first: int, count: int = 1) -> Records | None:
        """Up to ``count`` of a segment's trials, from this number on."""
        journal, query = self.journal, f"SELECT {_COLUMNS} FROM trials WHERE segment = ?"
        rows = journal.read(f"{query} AND number >= ? ORDER BY 1 LIMIT ?", segment, first, count)
        if not rows:
            return None
        for number, *content, checksum in rows:
            if _checksum(segment, number, *content) != checksum:
                raise journal.damaged(f"trial {number} fails its checksum")
        numbers, blobs, errors, details, *constraints, curves, fits, _ = zip(*rows, strict=True)
        points, codes, rest = self._split(blobs, len(self.directions) + 1)
        outcomes = Outcomes(rest[:, :-1], rest[:, -1])
        for kind, cells in zip(KINDS, constraints, strict=True):
            if size := max(len(cell or b"") for cell in cells):  # NaN, where a trial has fewer
                padded = [(cell or b"") + _NAN * ((size - len(cell or b"")) // 8) for cell in cells]
                outcomes.constraints[kind] = journal.matrix(padded, size // 8).copy()
        outcomes.errors = {row: error for row, error in enumerate(errors) if error is not None}
        outcomes.details = {row: journal.parse(text) for row, text in enumerate(details) if text}
        reports, outcomes.residuals = (
            {row: journal.matrix([b], len(b) // 8)[0] for row, b in enumerate(blobs) if b}
            for blobs in (curves, fits)
        )
        outcomes.curves = {row: Curve(each[1:], bool(each[0])) for row, each in reports.items()}
        return Records(list(numbers), points, codes, outcomes)

    def put(self, trials: Iterable[tuple[int, Records]]) -> None:
        """Store trials by segment, all or none, each in place of any that has its number."""
        self.journal.write((_INSERT, [row for each in trials for row in _rows(*each)]))

    def count(self) -> int:
        """The number of stored trials."""
        return sum(segment.size for segment in self.segments())

    def begin(self, plan: SearchPlan) -> SearchLoop:
        """The loop that carries this search on under a plan."""
        self.widen()
        segments, settings = self.segments(), self._settings(plan)
        self._revised = None
        if cause := self._cause_of_new_segment(plan):
            self._segment, self._opening = None, (cause, settings)
        else:
            self._segment, _, stored, _ = segments.pop()
            if stored.get("in_flight", 1) != plan.in_flight:
                self._revised = settings
        self._diverged = False
        trials = self.trials(segments)
        self._inherited = len(trials)
        if any(segment.cause == WIDENED for segment in segments):
            plan = replace(plan, inherited_starts=WARM_STARTS)
        return start_loop(trials, plan)

    def widen(self) -> None:
        """Record that the ranges are wider, if they are. The narrower space is then refused."""
        if wider := self._wider:
            update = "UPDATE searches SET problem = json_set(problem, '$.space', json(?))"
            self.journal.write(
                (f"{update} WHERE id = ?", [(json.dumps(wider), self.search)]),
                ("DELETE FROM proposals WHERE NOT asked", [()]),
                (_NEW_SEGMENT, [(self.search, WIDENED, "{}")]),
            )
            self._wider = None

    def with_measurements(self, plan: SearchPlan) -> SearchPlan:
        """The plan with room for the measurements, which are outside its budget."""
        measured = sum(segment.size for segment in self.segments() if not segment.settings)
        return replace(plan, budget=plan.budget + measured)

    def _cause_of_new_segment(self, plan: SearchPlan) -> str | None:
        """Why this plan cannot go on with the last segment, if it cannot."""
        plans = [segment.settings for segment in self.segments()]
        if self._diverged:
            return "the replay diverged"
        if not any(plans):
            return "the start"
        given = json.loads(json.dumps(self._settings(plan)))
        stored = {"constraints": []} | next(filter(None, reversed(plans)))
        if stored["optimizer"] != given["optimizer"]:  # an earlier release may have spelt it so
            stored["optimizer"] = current_spec(stored["optimizer"])
        # Many optimizers propose the same for any number in flight, which the replay will show.
        same = {"label", "in_flight", "noisy"}
        if given["in_flight"] != stored.get("in_flight", 1):
            same.add("batch_size")
        if changed := [key for key in given if key not in same and given[key] != stored[key]]:
            return f"a change of {' and '.join(changed)}"
        return None if plans[-1] else self.segments()[-1].cause

    def open_segment(self, cause: str, settings: Mapping[str, Any]) -> int:
        """Record a new segment, and give its id."""
        self.journal.write((_NEW_SEGMENT, [(self.search, cause, json.dumps(settings))]))
        return self.last_segment()

    def recall(self, batch: Batch) -> None:
        """Fill in what is stored of a batch, or raise `Diverged`."""
        batch.stored = np.zeros(len(batch), bool)
        first = batch.first - self._inherited
        page = self._segment and self.read(self._segment, first, len(batch))
        if not page:
            return
        numbers, points, codes, outcomes = page
        inside = np.flatnonzero(np.array(numbers) < first + len(batch))
        rows = np.array(numbers)[inside] - first
        # An experiment that differed a little from its proposal keeps the point, with new codes.
        if not np.array_equal(points[inside], batch.points[rows]) and not np.array_equal(
            codes[inside], batch.codes[rows], equal_nan=True
        ):
            self._diverged = True
            raise Diverged
        batch.codes = batch.codes.copy()
        batch.codes[rows] = codes[inside]
        batch.fill(rows, outcomes.take(inside))
        batch.stored[rows] = True

    def store(self, batch: Batch) -> None:
        """Store the rows of a recalled batch that have finished since."""
        if len(rows := np.flatnonzero(batch.done & ~batch.stored)):
            numbers = (batch.first - self._inherited + rows).tolist()
            new = Records(numbers, batch.points[rows], batch.codes[rows], batch.outcomes.take(rows))
            described = [] if batch.stored.any() else [self._batch_row(batch)]
            if self._revised:
                revision = json.dumps(self._revised), self._segment
                described.append(("UPDATE segments SET settings = ? WHERE id = ?", [revision]))
                self._revised = None
            self.journal.write((_INSERT, _rows(self._current(), new)), *described)
            batch.stored[rows] = True

    def note_evaluation(self, opened: dict[str, bool]) -> None:
        """Store the fingerprint once the code has run or opened more, in case the run is killed."""
        fingerprint = self.journal.fingerprints.get(self.search)
        if fingerprint and (fingerprint.add_files(opened) or not self._has_run):
            self._has_run = True
            self.journal.store_fingerprint(self.search)
        opened.clear()

    def _batch_row(self, batch: Batch) -> tuple[str, list[tuple[object, ...]]]:
        """The step that stores a batch's stage and statistics."""
        statistics = json.dumps(batch.statistics) if batch.statistics else None
        row = self._current(), batch.first - self._inherited, batch.stage, statistics
        return "INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?, NULL)", [row]

    def _current(self) -> int:
        """The id of the segment under way, which is recorded when it is first needed."""
        if self._segment is None:
            self._segment = self.open_segment(*self._opening)
        return self._segment

    def _split(self, blobs: Sequence[bytes], more: int = 0) -> list[Floats]:
        """The points, the codes, and so many more columns."""
        middle, end = self.space.dimensions, self.space.dimensions + self.space.width
        matrix = self.journal.matrix(blobs, end + more)
        return [matrix[:, :middle], matrix[:, middle:end], matrix[:, end:]]

    def _settings(self, plan: SearchPlan) -> dict[str, Any]:
        """A plan as a journal stores it. A target only ends a search, so it is left out."""
        starts = self.space.codes(plan.start)
        return {
            "optimizer": plan.optimizer.spec(),
            "label": plan.optimizer.label,
            "budget": plan.budget,
            "seed": plan.seed,
            "start": np.where(np.isnan(starts), np.array(None), starts).tolist(),
            "batch_size": plan.batch_size,
            "in_flight": plan.in_flight,
            "noisy": plan.noisy,
            "constraints": list(dict.fromkeys(plan.constraints.names if plan.constraints else ())),
        }


def stored_logs(journal: JournalFile) -> Iterator[tuple[str, SearchLog]]:
    """Each search of a journal, with its name."""
    for name, problem in journal.problems().items():
        if "space" in problem:
            space, directions = journal.space(problem.pop("space")), problem.pop("direction")
            yield name, SearchLog(journal, space, directions, problem, name)


def read_journal(path: Location) -> "pd.DataFrame":
    """Every trial in a journal, also while a search is writing to it.

    The columns are those of ``result.trials``, with the ``segment`` and its ``segment_cause``. A
    journal of `tune` holds many searches, and the column ``search`` names them.

    >>> import tempfile, heurika as hk
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = hk.minimize(sum, [(0, 1)], optimizer="random", budget=5, journal=f"{folder}/run.db")
    ...     len(read_journal(f"{folder}/run.db"))
    5
    """
    import pandas as pd

    frames = []
    with JournalFile.reading(path) as journal:
        for name, log in stored_logs(journal):
            segments, frame = log.segments(), log.trials().frame()
            numbers = np.repeat(range(len(segments)), [each.size for each in segments])
            labels: dict[str, object] = {
                "segment": numbers,
                "segment_cause": [segments[number].cause for number in numbers],
                **({"search": name} if name else {}),
            }
            frame = frame.rename(columns={label: f"param_{label}" for label in labels})
            frames += [frame.assign(**labels)] if len(frame) else []
    return pd.concat(frames or [pd.DataFrame()], ignore_index=True).rename_axis("trial")
