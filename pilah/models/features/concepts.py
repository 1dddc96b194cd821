"""Bag of concepts: a text becomes its number of hits in each class's dictionaries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from pilah.errors import InputError
from pilah.models.features.preparation import TextTransformer
from pilah.records import Array
from pilah.text.grams import Grams

_KINDS = {"U": "unigrams", "B": "bigrams", "T": "trigrams", "K": "keywords"}
_LENGTHS = {"U": 1, "B": 2, "T": 3}
_KEYWORD_FOLDS = 10


class BagOfConcepts(TextTransformer):
    """Counts the hits of prepared texts in a dictionary for each class and kind.

    A class's unigrams (U), bigrams (B) and trigrams (T) are all those of its training rows. Its
    keywords (K) are those given for it as pairs of class code and prepared phrase, or else its
    `n_keywords` most distinctive words by chi-squared. Columns go by kind, then by class.

    Training rows must get `fit_transform`: under `transform` each would find all of its own terms
    under its own class, which no new row does.
    """

    def __init__(
        self, kinds: str = "UBTK", keywords: Sequence[tuple[int, str]] = (), n_keywords: int = 50
    ) -> None:
        self.kinds = kinds
        self.keywords = keywords
        self.n_keywords = n_keywords

    def fit(self, X: Any, y: Any, twins: Array | None = None) -> Self:
        self.fit_transform(X, y, twins)
        return self

    def fit_transform(self, X: Any, y: Any, twins: Array | None = None) -> Array:
        """Build the dictionaries, and count each row's hits without what it and its twins added.

        Rows are twins if their texts are identical or their `twins` hashes are equal.
        """
        self._check_settings()
        texts, y = self._texts(X), column_or_1d(y)
        check_consistent_length(texts, y, twins)
        self.classes_, codes = np.unique(y, return_inverse=True)
        classes = codes[:, None] == np.arange(len(self.classes_))
        grams, groups = Grams(texts), _groups(texts, twins)
        # For each kind: the lengths of its terms, their sorted hashes, and the classes of each.
        self.dictionaries_: dict[str, tuple[Array, Array, Array]] = {}
        hits = []
        for kind in self.kinds:
            if kind == "K":
                hits.append(self._fit_keywords(grams, classes, groups))
            else:
                terms, counts = grams.count([_LENGTHS[kind]])
                members, own = _hits_without_own(counts, classes, groups)
                self.dictionaries_[kind] = (np.array([_LENGTHS[kind]]), terms, members)
                hits.append(own)
        return np.hstack(hits)

    def transform(self, X: Any) -> Array:
        """The hits of new rows."""
        check_is_fitted(self)
        grams = Grams(self._texts(X))
        return np.hstack(
            [
                grams.count(lengths, terms)[1] @ members
                for lengths, terms, members in map(self.dictionaries_.__getitem__, self.kinds)
            ]
        )

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        names = [f"{_KINDS[kind]} of class {code}" for kind in self.kinds for code in self.classes_]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _check_settings(self) -> None:
        if not self.kinds or len(set(self.kinds) & set(_KINDS)) != len(self.kinds):
            raise InputError(f"kinds must be some of U, B, T and K, once each, not {self.kinds!r}.")
        if self.n_keywords < 1:
            raise InputError(f"n_keywords must be 1 or more, not {self.n_keywords!r}.")

    def _fit_keywords(self, grams: Grams, classes: Array, groups: Array) -> Array:
        given = [
            (c, phrase) for c, phrase in self.keywords if c in self.classes_ and phrase.split()
        ]
        phrases = Grams([phrase for _, phrase in given])
        lengths = np.union1d(phrases.lengths, [1])
        terms, counts = grams.count(lengths, np.union1d(grams.words, phrases.wholes()))
        listed = np.zeros((len(terms), len(self.classes_)), dtype=bool)
        owners = np.searchsorted(self.classes_, [code for code, _ in given])
        listed[np.searchsorted(terms, phrases.wholes()), owners] = True

        present = counts.sign().multiply(np.isin(terms, grams.words)).tocsr()

        def keywords(rows: Array) -> Array:
            learned = _distinctive(present[rows], classes[rows], self.n_keywords)
            return np.where(listed.any(axis=0), listed, learned)

        # Any row can move any word's rank, so rows are left out by tenths and not one by one.
        folds = np.random.default_rng(0).permutation(groups.max() + 1)[groups] % _KEYWORD_FOLDS
        hits = np.zeros(classes.shape)
        for fold in np.unique(folds):
            hits[folds == fold] = counts[folds == fold] @ keywords(folds != fold)
        members = keywords(np.arange(len(groups)))
        used = members.any(axis=1)
        self.dictionaries_["K"] = (lengths, terms[used], members[used])
        return hits


def _groups(texts: list[str], twins: Array | None) -> Array:
    """A number from 0 for each row, shared by rows that are linked by text or by twin hash."""
    by_text = pd.factorize(np.array(texts, dtype=object))[0]
    if twins is None:
        return by_text
    by_twin = pd.factorize(np.asarray(twins))[0] + len(texts)
    links = sparse.coo_array((np.ones(len(texts)), (by_text, by_twin)), shape=(2 * len(texts),) * 2)
    return pd.factorize(connected_components(links, directed=False)[1][by_text])[0]


def _hits_without_own(counts: Any, classes: Array, groups: Array) -> tuple[Array, Array]:
    """Which classes hold each term, and each row's hits among the terms of other groups."""
    members = np.zeros((counts.shape[1], classes.shape[1]), dtype=bool)
    hits = np.zeros(classes.shape)
    for c, rows in enumerate(map(np.flatnonzero, classes.T)):
        shape = (groups.max() + 1, len(groups))
        held = (sparse.csr_array((np.ones(len(rows)), (groups[rows], rows)), shape) @ counts).sign()
        holders = held.sum(axis=0)
        members[:, c] = holders > 0
        hits[:, c] = counts @ members[:, c] - counts.multiply(held[groups]) @ (holders == 1)
    return members, hits


def _distinctive(present: Any, classes: Array, most: int) -> Array:
    """Marks the terms that are most over-represented in each class and in two of its rows."""
    rows, sizes = len(classes), classes.sum(axis=0).astype(float)
    inside = present.T @ classes.astype(float)
    anywhere = inside.sum(axis=1, keepdims=True)
    excess = rows * inside - anywhere * sizes
    spread = anywhere * (rows - anywhere) * sizes * (rows - sizes)
    chosen = (excess > 0) & (inside >= 2)
    for c, candidates in enumerate(map(np.flatnonzero, chosen.T.copy())):
        chi_squared = excess[candidates, c] ** 2 / spread[candidates, c]
        chosen[candidates[np.argsort(-chi_squared, kind="stable")[most:]], c] = False
    return chosen
