"""Finding out whether a journal's values still hold, after a file that the code names changed."""

import warnings
from typing import TYPE_CHECKING

import numpy as np

from heurika.core.arrays import Floats
from heurika.core.batch import Batch
from heurika.core.errors import InputError
from heurika.running.workers.evaluation import Evaluation

if TYPE_CHECKING:  # a plain search does not wait for SQLite to load
    from heurika.running.journal.log import SearchLog


def check_stored_values(log: "SearchLog", evaluation: Evaluation, noisy: bool | None) -> None:
    """If a file has changed, evaluate the best trial again, and refuse if it has moved.

    It has moved only if there is no sign of noise, and two new results agree with each other.
    """
    journal = log.journal
    if not journal.changed_files(log.search):
        return
    trials = log.trials()
    succeeded = [row for row in range(len(trials)) if row not in trials.errors]
    if not succeeded:
        return
    best = min(succeeded, key=lambda row: np.ravel(trials.losses[row])[0])
    stored = np.append(trials.values[best], trials.violations[best])

    def evaluated() -> Floats:
        batch = Batch(0, trials.points[[best]], trials.codes[[best]], len(log.directions))
        evaluation.add(batch, batch.waiting())
        ((_, _, outcomes),) = evaluation.run(batch)
        return np.append(outcomes.values, outcomes.violations)

    now = evaluated()
    same = np.array_equal(now, stored)
    pairs = {(trials.codes[row].tobytes(), trials.values[row].tobytes()) for row in succeeded}
    noisy = noisy or len(dict(pairs)) < len(pairs)  # a candidate has had two values
    moved = not (same or noisy) and np.array_equal(now, evaluated())
    journal.note_state(log.search)  # a file that those calls wrote is an output after all
    if not (changed := journal.changed_files(log.search)):
        return
    change = f'{", ".join(changed)} changed after the journal "{journal.path}" was written'
    if moved:
        raise InputError(
            f"{change}, and its best trial now gives {_shown(now)}, not {_shown(stored)}; name a "
            "new journal or, to keep the old values, go on with --assume-same (assume_same=True)"
        )
    found = "still gives the same" if same else "fails or is noisy, which proves nothing"
    message = (
        f"{change}. Its best trial {found}, so the stored values are reused; if the change "
        "matters to them, name a new journal"
    )
    warnings.warn(message, stacklevel=2)
    journal.accept_files(log.search)


def _shown(result: Floats) -> str:
    *values, violation = result.tolist()
    return ", ".join(map(str, values)) + (f" with a violation of {violation}" if violation else "")
