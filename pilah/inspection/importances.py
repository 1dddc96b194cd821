"""Feature importances: of words by deleting them, and of columns by permuting them.

This asks only for the model's probabilities, so it serves kernels, trees and ensembles alike, and
it speaks of words as users wrote them, not of stems or character n-grams.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.feature_extraction.text import CountVectorizer

from pilah.inspection.diagnosis import class_probabilities
from pilah.models.model import Model
from pilah.records import Array, Dataset

_SHOWN = 8

_WORD = re.compile(r"\w+(?:['’-]\w+)*|[?!]|[\u2600-\u27bf\U0001f300-\U0001faff]")
_COUNTED_ROWS = 20_000
_TRIED_WORDS, _ROWS_A_WORD = 16, 12
_MOST_COLUMNS, _LEAST_ROWS = 60, 5
_CERTAIN = 1e-9
_LEAST, _LEAST_SHARE = 0.005, 0.05
"""Smaller effects, outright or beside the class's largest, are noise."""


@dataclass(frozen=True)
class FeatureImportance:
    """The most important words or columns for one class, as (name, importance), largest first."""

    class_name: str
    effects: tuple[tuple[str, float], ...]


def word_importances(model: Model, dataset: Dataset, budget: int) -> list[FeatureImportance]:
    """Each class's distinctive words, by how far its log-odds fall when the word is deleted.

    About `budget` rows are predicted.
    """
    schema, texts = dataset.schema, dataset.schema.names("text")
    if not any(name in member.columns for member in model.members for name in texts):
        return []
    dataset = dataset[np.random.default_rng(0).permutation(len(dataset))[:_COUNTED_ROWS]]
    joined = (" ".join(row) for row in zip(*(dataset.features[n] for n in texts), strict=True))
    words = [[word.lower() for word in _WORD.findall(text)] for text in joined]
    if not any(words):
        return []
    counter = CountVectorizer(analyzer=iter, binary=True)
    present, names = counter.fit_transform(words).tocsc(), counter.get_feature_names_out()

    each = max(budget // (2 * len(schema.outcomes)), _SHOWN)
    n_words = int(np.clip(each // 4, _SHOWN, _TRIED_WORDS))
    n_rows = min(each // n_words, _ROWS_A_WORD)
    probes: list[tuple[int, str, int]] = []
    for code, chosen in enumerate(schema.has_outcomes(dataset.targets).T):
        for term in _distinctive(present, chosen)[:n_words]:
            holders = present[:, term].indices
            probes += [(code, names[term], row) for row in holders[chosen[holders]][:n_rows]]
    if not probes:
        return []

    tried = pd.DataFrame(probes, columns=["code", "word", "row"])
    without = dataset.features.iloc[tried.row].reset_index(drop=True)
    for name in texts:
        without[name] = list(map(_without, without[name], tried.word))
    rows, place = np.unique(tried.row, return_inverse=True)
    falls = _log_odds(model, dataset.features.iloc[rows])[place] - _log_odds(model, without)
    tried["fall"] = falls[np.arange(len(tried)), tried.code]
    means = tried.groupby(["code", "word"]).fall.mean()
    return _strongest([(schema.outcomes[i], means[i]) for i in tried.code.unique()])


def column_importances(model: Model, dataset: Dataset, budget: int) -> list[FeatureImportance]:
    """Columns, by how far the probability of a row's own class falls when they are shuffled.

    About `budget` rows are predicted. A model of one column gives an empty list.
    """
    schema, random = dataset.schema, np.random.default_rng(0)
    columns = list(dict.fromkeys(name for member in model.members for name in member.columns))
    if len(columns) < 2:
        return []
    dataset = dataset[random.permutation(len(dataset))[:_COUNTED_ROWS]]
    in_class = schema.has_outcomes(dataset.targets)
    columns = _likeliest(dataset, columns, in_class)
    each = max(budget // (len(columns) * len(schema.outcomes)), _LEAST_ROWS)
    rows = np.flatnonzero((in_class & (in_class.cumsum(axis=0) <= each)).any(axis=1))
    sample, in_class = dataset.features.iloc[rows].reset_index(drop=True), in_class[rows]
    donors = dataset.features.iloc[random.integers(len(dataset), size=len(rows))]
    copies = [sample.copy() for _ in columns]
    for name, copy in zip(columns, copies, strict=True):
        copy[name] = donors[name].to_numpy()
    batch = pd.concat([sample, *copies], ignore_index=True)
    proba = class_probabilities(model.predict_with_proba(batch), schema)
    whole, *shuffled = np.split(proba, len(columns) + 1)
    falls = ((whole - np.array(shuffled)) * in_class).sum(axis=1) / in_class.sum(axis=0).clip(min=1)
    return _strongest(
        [(name, pd.Series(falls[:, i], columns)) for i, name in enumerate(schema.outcomes)]
    )


def _distinctive(present: Array, chosen: Array) -> Array:
    """Terms that at least two chosen rows hold, the most correlated with being chosen first."""
    inside, overall = present.T @ chosen.astype(float), present.T @ np.ones(len(chosen))
    excess = inside - overall * chosen.mean()
    strength = excess / np.sqrt(overall * (1 - overall / len(chosen)) + 1)
    order = np.argsort(-strength, kind="stable")
    return order[(inside[order] >= 2) & (excess[order] > 0)]


def _likeliest(dataset: Dataset, columns: list[str], in_class: Array) -> list[str]:
    """Of a very wide table, the texts and the columns whose ranks differ most between classes."""
    if len(columns) <= _MOST_COLUMNS:
        return columns
    ranks = dataset.features[columns].rank(na_option="bottom")
    scores = ((ranks - ranks.mean()) / ranks.std()).fillna(0).T @ in_class
    spread = (scores**2 / in_class.sum(axis=0).clip(min=1)).sum(axis=1)
    spread[spread.index.isin(dataset.schema.names("text"))] = np.inf
    return list(spread.nlargest(_MOST_COLUMNS).index)


def _without(text: str, word: str) -> str:
    return _WORD.sub(lambda match: "" if match[0].lower() == word else match[0], text)


def _log_odds(model: Model, rows: pd.DataFrame) -> Array:
    proba = class_probabilities(model.predict_with_proba(rows), model.schema)
    return logit(proba.clip(_CERTAIN, 1 - _CERTAIN))


def _strongest(effects: Sequence[tuple[str, pd.Series]]) -> list[FeatureImportance]:
    found = []
    for name, falls in effects:
        kept = falls[falls >= max(_LEAST, _LEAST_SHARE * falls.max())].nlargest(_SHOWN)
        if len(kept):
            found.append(FeatureImportance(name, tuple(kept.to_dict().items())))
    return found
