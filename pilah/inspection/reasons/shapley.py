"""The Shapley values of one row's cells and words, for one class.

Start from a typical row with no words, put this row's cells and words in one at a time, and credit
each with the change that it makes. Averaged over orders and typical rows, that shares the credit
fairly between causes that repeat each other or work only together, where deleting one at a time
would find nothing. It takes many predictions for each part, so a cheaper screening comes first.
"""

from dataclasses import dataclass

import numpy as np

from pilah.inspection.probing import log_odds
from pilah.inspection.reasons.typical import TypicalCells
from pilah.inspection.words import Words
from pilah.records import Array

ROUND, MOST_ROUNDS = 16, 4
"""Orders are tried in rounds of so many, each from a typical row of its own. A row of a few cells
needs no screening and is quick to predict, so it gets several rounds."""

_PLAYERS = 8
"""The finalists, and all the other parts together as one."""
_BLOCKS = 48
_SLIGHT, _TIE_BREAK = 0.1, 1e-3
"""Moves of the log-odds count as shares of the largest, unless even that is slight. Where they tie,
the column on which the model relies more goes through."""
_FEW_WORDS, _STANDS_OUT = 5, 4
"""A model gives every word some weight, and most words of a text mean nothing to the label. So
among more than a few, a word stands out if it screens at so many times the median."""
_ORDERS = "21436075 70213645 26734510 13602754 73610254 62751340 40352671 32570416"
_ROUND = [[int(turn) for turn in order] for order in _ORDERS.split()]
_ROUND += [[_PLAYERS - 1 - turn for turn in order] for order in _ROUND]
_TURNS = np.concatenate([np.roll(_ROUND, 3 * shift, axis=1) for shift in range(MOST_ROUNDS)])
"""Each player's turn in each walk. In a round, every player has every turn twice, every order comes
with its reverse, and of any three or four players each comes first about equally often."""
_IN_PLACE = (_TURNS[:, None, :] < np.arange(_PLAYERS + 1)[:, None]).reshape(-1, _PLAYERS)
"""Which players are in place at each step of each walk."""


@dataclass(frozen=True, eq=False)
class Variations:
    """Versions of one row, for the model to predict."""

    cells: Array
    """As (versions, columns)."""
    texts: list[list[str]]
    """For each text column, its versions."""


class Game:
    """One row and one class. Its parts are numbered: first the cells, and then the words.

    While it `needs_screening`, give `narrow` the probabilities of `screening`, as (versions,
    classes). Then have the `walks` predicted, and ask for `values`.
    """

    def __init__(self, cells: Array, words: Words, code: int, typical: TypicalCells) -> None:
        self._cells, self._words, self._code, self._typical = cells, words, code, typical
        self._n_parts = len(cells) + len(words)
        self.finalists = np.arange(self._n_parts)
        self.ordinary = np.zeros(self._n_parts, dtype=bool)
        """Which parts are words that do not stand out from the others of their text."""
        self._screened = False
        self._walks = ROUND * (1 if len(words) or self.needs_screening else MOST_ROUNDS)

    @property
    def needs_screening(self) -> bool:
        first = not self._screened and len(self._words) >= _FEW_WORDS
        return first or len(self.finalists) >= _PLAYERS

    def screening(self) -> Variations:
        """Each block of parts alone in a middling row, and the whole row with that block changed.

        The first finds causes that repeat each other, and the second those that need each other.
        """
        blocks = self._blocks()
        alone = np.zeros((blocks[-1] + 2, self._n_parts), dtype=bool)
        alone[blocks + 1, self.finalists] = True
        fills = [self._typical.middle, *self._typical.unlike(self._cells)]
        fills = fills[: 3 if len(self._cells) else 2]
        kept = np.concatenate([alone, *[~alone] * (len(fills) - 1)])
        return self._varied(kept, np.repeat(fills, len(alone), axis=0))

    def narrow(self, proba: Array) -> None:
        """Keep the parts of the blocks that moved the log-odds most."""
        blocks = self._blocks()
        odds = log_odds(proba, self._code).reshape(-1, blocks[-1] + 2)
        moves = np.abs(odds[:, 1:] - odds[:, :1]).round(4)
        both = np.array([moves[0], moves[1:].max(axis=0)])
        promise = (both / both.max(axis=1, keepdims=True).clip(min=_SLIGHT)).sum(axis=0)
        if not self._screened and len(self._words) >= _FEW_WORDS:
            of_words = promise[blocks[len(self._cells) :]]
            self.ordinary[len(self._cells) :] = of_words < _STANDS_OUT * np.median(of_words)
        self._screened = True
        reliance = np.r_[self._typical.reliance, np.zeros(len(self._words))][self.finalists]
        promise += _TIE_BREAK * np.bincount(blocks, reliance)
        best = np.argsort(-promise, kind="stable")[: _PLAYERS - 1]
        self.finalists = self.finalists[np.isin(blocks, best)]

    def walks(self) -> Variations:
        """Every step of every walk from a typical row to this one."""
        players = np.full(self._n_parts, _PLAYERS - 1)
        players[self.finalists] = np.arange(len(self.finalists))
        fills = np.repeat(self._typical.sample[: self._walks], _PLAYERS + 1, axis=0)
        return self._varied(_IN_PLACE[: len(fills), players], fills)

    def values(self, worths: Array) -> Array:
        """The Shapley value of each of the `finalists`, given a number for each of the `walks`."""
        steps = np.diff(worths.reshape(self._walks, -1), axis=1)
        return np.take_along_axis(steps, _TURNS[: self._walks], axis=1).mean(axis=0)[
            : len(self.finalists)
        ]

    def _blocks(self) -> Array:
        """Each finalist's block. In a long text or a wide table, neighbours share one."""
        count = len(self.finalists)
        return np.arange(count) * min(count, _BLOCKS) // count

    def _varied(self, kept: Array, fills: Array) -> Variations:
        """The row with only the `kept` parts: other cells are filled in, and other words go."""
        cells, words = np.split(kept, [len(self._cells)], axis=1)
        return Variations(np.where(cells, self._cells, fills), self._words.keeping(words))
