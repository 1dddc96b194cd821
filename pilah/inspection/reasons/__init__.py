"""The reasons for a model's answer to a row: the cells and words that moved it most.

Nothing is random, and no row is compared with another, so a row has the same reasons in any file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from pilah.inspection.probing import columns_read, has_encoder, log_odds, probabilities
from pilah.inspection.reasons.shapley import MOST_ROUNDS, ROUND, Game, Variations
from pilah.inspection.reasons.typical import TypicalCells
from pilah.inspection.words import Words
from pilah.models.checks.profile import Profile
from pilah.models.model import Model
from pilah.records import Array

_MOST_FOR, _MOST_AGAINST = 4, 2
_SHARE_FOR, _SHARE_AGAINST, _SHARE_IF_ORDINARY = 0.3, 0.5, 0.7
"""A reason moves the log-odds by at least this share of the most that any part of its row does."""
_LEAST_EFFECT, _LEAST_FIRST = 0.06, 0.01
"""And it moves the probability so much. The strongest reason for an answer needs less."""
_BATCH_ROWS, _BATCH_ROWS_WITH_ENCODER = 200, 2
_BATCH_SIZE = 40_000
"""A batch's cells, characters and classes. Each of its rows has a few hundred variations."""


@dataclass(frozen=True)
class Reason:
    """A cell or a word, and how much it adds to the probability of the predicted class."""

    name: str
    """The cell's column, or the word as the row has it."""
    is_word: bool
    effect: float


class Explainer:
    """Finds reasons for one model's answers. `profile` says which cells are typical."""

    def __init__(self, model: Model, profile: Profile | None) -> None:
        self._model, self._texts = model, columns_read(model, "text")
        self._cells = columns_read(model, "number", "category")
        self._typical = TypicalCells(model.schema, profile, self._cells, ROUND, MOST_ROUNDS)

    def batches(self, rows: pd.DataFrame) -> list[slice]:
        """Runs of typed rows, each of which takes little memory and little time to explain."""
        schema = self._model.schema
        most = _BATCH_ROWS_WITH_ENCODER if has_encoder(self._model) else _BATCH_ROWS
        sizes = np.full(len(rows), 2 * len(schema.columns) + schema.n_classes * len(schema.labels))
        sizes += sum(rows[name].str.len().to_numpy(int) for name in self._texts)
        sizes = (sizes * len(schema.labels)).clip(_BATCH_SIZE // most, _BATCH_SIZE)
        starts = np.unique((sizes.cumsum() - 1) // _BATCH_SIZE, return_index=True)[1].tolist()
        return list(map(slice, starts, [*starts[1:], len(rows)]))

    def reasons(self, rows: pd.DataFrame, predicted: Array) -> list[list[tuple[Reason, ...]]]:
        """For each typed row and each label, the reasons for its `predicted` class code.

        Those for the class come first and those against it last, each the strongest first.
        """
        cells = rows[self._cells].to_numpy(object)
        words = [Words(texts) for texts in rows[self._texts].to_numpy(object).tolist()]
        games = {
            (row, label): Game(cells[row], words[row], code, self._typical)
            for (row, label), code in np.ndenumerate(predicted)
        }
        while asked := {key: g.screening() for key, g in games.items() if g.needs_screening}:
            for key, proba in self._answers(rows, asked):
                games[key].narrow(proba)
        found: list[list[tuple[Reason, ...]]] = [[] for _ in words]
        for (row, label), proba in self._answers(rows, {k: g.walks() for k, g in games.items()}):
            game, names = games[row, label], [*self._cells, *words[row].spellings.values()]
            chosen = _chosen(game, proba, predicted[row, label], self._model.heads[label].offsets)
            found[row].append(
                tuple(Reason(names[part], part >= len(self._cells), x) for part, x in chosen)
            )
        return found

    def _answers(
        self, rows: pd.DataFrame, asked: dict[tuple[int, int], Variations]
    ) -> Iterator[tuple[tuple[int, int], Array]]:
        """The probabilities of the variations that are asked for each row and label."""
        every = list(asked.values())
        counts = [len(one.cells) for one in every]
        frame = self._frame(rows, np.repeat([row for row, _ in asked], counts), every)
        answers = np.split(probabilities(self._model, frame), np.cumsum(counts)[:-1])
        for (row, label), proba in zip(asked, answers, strict=True):
            yield (row, label), proba[:, label, : len(self._model.heads[label].bias)]

    def _frame(
        self, rows: pd.DataFrame, sources: Array, every: Sequence[Variations]
    ) -> pd.DataFrame:
        """The variations as typed rows. `sources` has the row that each was made from."""
        table = np.concatenate([one.cells for one in every])
        varied = dict(zip(self._cells, table.T, strict=True))
        for place, name in enumerate(self._texts):
            texts = chain.from_iterable(one.texts[place] for one in every)
            varied[name] = np.fromiter(texts, object, len(table))
        columns = {}
        for name, values in rows.items():
            own = varied[name] if name in varied else values.to_numpy()[sources]
            # Python's own strings are what the steps read, so Arrow's would only cost time.
            columns[name] = (
                own.astype(float) if values.dtype.kind == "f" else pd.Series(own, dtype=object)
            )
        return pd.DataFrame(columns)


def _chosen(game: Game, proba: Array, code: int, offsets: Array) -> list[tuple[int, float]]:
    """The parts that are worth a mention, with their effects on the probability of the class.

    They are judged in log-odds, where strong causes do not have to share a probability that cannot
    pass 1. And the `offsets` count: under a threshold of 0.03, a rise from 0.01 to 0.05 decides.
    """
    weighted = proba * np.exp(offsets)
    worths = proba[:, code], weighted[:, code] / weighted.sum(axis=1), log_odds(proba, code)
    effects, deciding, odds = (game.values(own).round(4) for own in worths)
    shares = np.where(odds > 0, _SHARE_FOR, _SHARE_AGAINST)
    shares[game.ordinary[game.finalists]] = _SHARE_IF_ORDINARY
    worthy = np.abs(odds) >= shares * np.abs(odds).max(initial=0)
    worthy &= (np.abs(deciding) >= _LEAST_EFFECT) & (odds * effects > 0)
    order = np.argsort(-effects, kind="stable").tolist()
    for_it = [i for i in order if worthy[i] and effects[i] > 0][:_MOST_FOR]
    for_it = for_it or [i for i in order[:1] if effects[i] > 0 and deciding[i] >= _LEAST_FIRST]
    against = [i for i in order[::-1] if worthy[i] and effects[i] < 0][:_MOST_AGAINST]
    return [(int(game.finalists[i]), float(effects[i])) for i in for_it + against]
