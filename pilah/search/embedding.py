"""Embedding all of a study's texts once, in pieces, on all workers."""

import numpy as np

from pilah.errors import PilahError
from pilah.execution.scheduler import Scheduler
from pilah.execution.tasks import ComputePiece, Failure, Precomputed
from pilah.search.study import Study
from pilah.spaces.steps import Step

_EMBEDDING = -4
"""The scheduler's id for these tasks."""
_PIECE_ROWS = 96
_MEASURED_PIECES = 3


def embed(step: Step, study: Study, scheduler: Scheduler, seconds: float) -> Precomputed | None:
    """Run a costly step on all rows, and store its output. None if it takes over `seconds`."""
    texts = study.dataset.features[list(next(step.walk()).settings["names"])]
    # Texts of like length go together, because an encoder pads each batch to its longest.
    order = np.argsort(sum(texts[name].str.len().to_numpy() for name in texts))
    pieces = np.array_split(order, -(-len(order) // _PIECE_ROWS))
    # In random order, the first pieces tell how long all will take.
    pieces = [pieces[place] for place in np.random.default_rng(0).permutation(len(pieces))]
    deadline, workers = scheduler.clock() + seconds, scheduler.executor.size
    results = scheduler.submit([ComputePiece(step, rows) for rows in pieces], _EMBEDDING)
    while True:
        failure = next((one for one in results.values() if isinstance(one, Failure)), None)
        if not failure and len(results) == len(pieces):
            break
        # Each worker's first piece includes loading the encoder.
        times = [] if failure else [spent for _, spent in results.values()][workers:]
        each = np.mean(times) if len(times) >= _MEASURED_PIECES else 0.0
        if failure or scheduler.clock() + each * (len(pieces) - len(results)) / workers > deadline:
            scheduler.drop(_EMBEDDING, grace=0)
            if failure:
                raise PilahError(f"Failed while embedding texts. {failure.reason}")
            return None
        study.announce(f"embedding texts ({len(results) / len(pieces):.0%})")
        scheduler.work()
    rows = np.concatenate([results[place][0] for place in range(len(pieces))])
    spent = sum(own for _, own in results.values())
    computed = Precomputed(step.key, rows[np.argsort(np.concatenate(pieces))], spent)
    study.artifacts.save_precomputed(computed)
    return computed
