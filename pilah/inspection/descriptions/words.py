"""A linear model's terms as the words that speak for each class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse, stats

from pilah import cells
from pilah.inspection.descriptions.coefficients import coefficients
from pilah.inspection.descriptions.features import Terms
from pilah.inspection.descriptions.naming import term_text
from pilah.inspection.descriptions.reading import TracedClassifier
from pilah.inspection.descriptions.records import MemberDescription, Word
from pilah.records import Array
from pilah.text.preparation import prepare
from pilah.text.words.negation import NEGATED

_WHOLE = 500
"""A model with no more terms than this has them all listed."""
_LISTED, _TESTED = 30, 600
_LEVEL, _FEWEST_ROWS = 0.05, 3
_SEARCHED_TEXTS, _SPELLINGS = 12, 3

_WEIGHTS = (
    "A word's weight is what it adds to the log-odds of its class, against the average other "
    "class, for each unit of its {unit}."
)
_RATIOS = (
    "A word's odds ratio is the factor by which having it multiplies the odds of its class against "
    "{rival}, while the other terms stay as they are."
)
_CLEAR = (
    "A word is clear if it goes with its class in the training rows more often than chance would "
    "among so many words (Fisher's exact test, Bonferroni)."
)


def with_words(traced: TracedClassifier, member: MemberDescription) -> MemberDescription:
    """The member with the terms that add most to each class. A term is under one class at most."""
    placed = [(start, terms) for start, terms in traced.features.placed(Terms) if len(terms.names)]
    if not placed:
        return member
    words = [word for start, terms in placed for word in _words(traced, start, terms)]
    order = {name: code for code, name in enumerate(traced.classes)}
    words.sort(key=lambda word: (order[word.outcome], -word.weight))
    scheme = placed[0][1].scheme
    rival = "the other" if len(traced.classes) == 2 else "the others (their geometric mean)"
    meaning = _WEIGHTS.format(unit="count" if scheme == "count" else "TF-IDF")
    notes = [_RATIOS.format(rival=rival) if scheme == "presence" else meaning]
    notes += [_CLEAR] * (traced.training is not None)
    return replace(member, notes=(*member.notes, *notes), words=tuple(words))


def term_notes(terms: Terms, shown: Sequence[str]) -> Iterator[str]:
    """How a model's terms differ from the words in a text. `shown` has what is printed of them."""
    assert terms.preparation is not None
    if terms.in_pieces:
        yield "A character model's terms are pieces of words, in which _ marks a word's edge."
    if terms.preparation.stem:
        yield "A stemmed model counts stems, so its term stands for every word with that stem."
    if terms.preparation.slang:
        yield "Slang counts as its standard spelling."
    if any("[not] " in text for text in shown):
        yield "[not] marks a word that follows a negation, which counts as a word of its own."


def window_of(terms: Terms) -> str:
    """A sentence, to follow a summary, if only the start or the end of each text is read."""
    window = terms.vocabulary.window if terms.vocabulary else 0
    end = "first" if window > 0 else "last"
    return f" It reads only the {end} {abs(window)} tokens of {terms.title}." * bool(window)


def _words(traced: TracedClassifier, start: int, terms: Terms) -> Iterator[Word]:
    columns = slice(start, start + len(terms.names))
    own = traced.sharpness * coefficients(traced.estimator, len(traced.classes), columns)
    taught = traced.estimator.classes_
    weights = own[taught] - own[taught].mean(axis=0)
    weights *= len(taught) / (len(taught) - 1)
    evidence = _Evidence(traced, columns, terms) if traced.training else None
    whole, best = len(terms.names) <= _WHOLE, weights.argmax(axis=0)
    for row, code in enumerate(taught):
        places = np.flatnonzero((best == row) & (weights[row] > 0))
        places = places[np.argsort(-weights[row, places], kind="stable")][:_TESTED]
        clear = evidence.is_clear(places, code) if evidence else np.ones(len(places), dtype=bool)
        listed = np.arange(len(places)) if whole else np.argsort(~clear, kind="stable")[:_LISTED]
        written = evidence.spellings(places[listed]) if evidence else {}
        for place, is_clear in zip(places[listed], clear[listed], strict=True):
            weight = float(weights[row, place])
            yield Word(
                traced.classes[code],
                term_text(terms.names[place], terms.in_pieces),
                terms.title,
                weight,
                float(np.exp(min(weight, 700))) if terms.scheme == "presence" else None,
                written.get(place, ()),
                evidence.rows(place) if evidence else None,
                bool(is_clear) if evidence else None,
            )


class _Evidence:
    """What the training rows show about a run of terms."""

    def __init__(self, traced: TracedClassifier, columns: slice, terms: Terms) -> None:
        assert traced.training is not None
        X, self._truth = traced.rows()
        self._has: Any = sparse.csc_matrix(X[:, columns] != 0)
        self._terms, self._texts = terms, traced.training.dataset.features[list(terms.texts)]
        # Copies of a text are one piece of evidence.
        self._distinct = np.unique(traced.training.dataset.twins, return_index=True)[1]
        offered = (np.diff(self._has.indptr) >= _FEWEST_ROWS).sum() + terms.dropped
        self._level = _LEVEL / max(offered * len(traced.classes), 1)

    def rows(self, place: int) -> int:
        return len(self._holders(place))

    def is_clear(self, places: Array, code: int) -> Array:
        """Fisher's exact test of each term against the class."""
        has = self._has[:, places].tocsr()[self._distinct].astype(int)
        chosen = self._truth[self._distinct] == code
        inside, overall = has.T @ chosen.astype(int), has.T @ np.ones(len(chosen), dtype=int)
        return stats.hypergeom.sf(inside - 1, len(chosen), chosen.sum(), overall) < self._level

    def spellings(self, places: Array) -> dict[int, tuple[str, ...]]:
        """How some of the texts that have each term write it, if the model respells words."""
        preparation = self._terms.preparation
        if preparation is None or self._terms.in_pieces:
            return {}
        if not (preparation.stem or preparation.slang):
            return {}
        sampled = {place: _spread_out(self._holders(place)) for place in places}
        rows = sorted({row for some in sampled.values() for row in some})
        texts = (" ".join(cells_) for cells_ in self._texts.iloc[rows].itertuples(index=False))
        words = {
            row: cells.TOKEN.findall(text.lower()) for row, text in zip(rows, texts, strict=True)
        }
        distinct = sorted({word for text in words.values() for word in text})
        prepared = prepare(distinct, replace(preparation, negation=False))
        into = dict(zip(distinct, prepared, strict=True))
        found = {}
        for place, some in sampled.items():
            uses = Counter(s for row in some for s in self._in_text(place, words[row], into))
            found[place] = tuple(spelling for spelling, _ in uses.most_common(_SPELLINGS))
        return found

    def _in_text(self, place: int, words: list[str], into: dict[str, str]) -> Iterator[str]:
        """The term with each run of these words that is prepared into it, in place of its own."""
        term = self._terms.names[place].lower().split(" ")
        inner = [token for token in term if token not in ("<s>", "</s>")]
        wanted, first = [token.removeprefix(NEGATED) for token in inner], int(term[0] == "<s>")
        prepared = [into[word] for word in words]
        for at, token in enumerate(prepared if wanted else ()):
            if token == wanted[0] and prepared[at : at + len(wanted)] == wanted:
                run = words[at : at + len(wanted)]
                run[0] = NEGATED * inner[0].startswith(NEGATED) + run[0]
                yield term_text(" ".join([*term[:first], *run, *term[first + len(run) :]]), False)

    def _holders(self, place: int) -> Array:
        return self._has.indices[self._has.indptr[place] : self._has.indptr[place + 1]]


def _spread_out(rows: Array) -> list[int]:
    return rows[:: len(rows) // _SEARCHED_TEXTS + 1].tolist()
