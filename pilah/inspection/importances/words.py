"""Telling words: how much a word raises the log-odds of a class, in held-out texts that have it.

A model gives every word some weight, and deleting a word of pure noise lowers its log-odds as
steadily as deleting a real cue does. So a word is tried only if it is commoner in its class than
chance allows, by an exact binomial test with Bonferroni's correction for all words and classes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc
from sklearn.feature_extraction.text import CountVectorizer

from pilah.evaluation.splitters.groups import group_ids_of, origins_of
from pilah.inspection.importances import ALPHA, FeatureImportance, HeldOut, Mean, largest
from pilah.inspection.probing import columns_read, has_encoder, log_odds, probabilities
from pilah.inspection.words import Words
from pilah.records import Array, Dataset

_COUNTED_ROWS, _FEWEST_USES = 20_000, 4
_PREDICTIONS, _PREDICTIONS_WITH_ENCODER = 16_000, 1_200
_LONG_TEXT = 2_000
"""The characters from which a text counts as several predictions."""
_FEWEST_WORDS, _MOST_WORDS, _FEWEST_ROWS, _MOST_ROWS = 8, 20, 4, 30
_KEPT_SHARES = np.array([7, 5, 3, 1]) / 8
"""A word is deleted from versions of its text that keep these shares of the other words. The mean
fall estimates its Shapley value, and so does not vanish where other words say the same thing."""
_LEAST_FALL = 0.05


@dataclass(frozen=True, eq=False)
class _Text:
    """A held-out row, by the position of its part and its position in that."""

    part: int
    row: int
    words: Words
    outcomes: Array
    group: int


def word_importances(parts: Sequence[HeldOut], dataset: Dataset) -> list[FeatureImportance]:
    """Each class's telling words. `dataset` shows which words are typical of a class."""
    model = parts[0].model
    if not (columns := columns_read(model, "text")):
        return []
    schema, random = model.schema, np.random.default_rng(0)
    texts = _held_out_texts(parts, columns)
    length = sum(dataset.features[name].str.len().mean() for name in columns)
    budget = _PREDICTIONS_WITH_ENCODER if has_encoder(model) else _PREDICTIONS
    each = budget / max(length / _LONG_TEXT, 1) / (2 * len(_KEPT_SHARES) * len(schema.outcomes))
    n_words = int(np.clip(each // _FEWEST_ROWS, _FEWEST_WORDS, _MOST_WORDS))
    n_rows = int(np.clip(each // n_words, _FEWEST_ROWS, _MOST_ROWS))

    found = []
    for outcome, typical in enumerate(_typical_words(dataset, columns)):
        own = [text for text in texts if text.outcomes[outcome]]
        probes = [
            (word, text)
            for word in typical[:n_words]
            for text in [text for text in own if word in text.words.spellings][:n_rows]
        ]
        falls = _falls(parts, columns, outcome, probes, random)
        groups, effects = np.array([text.group for _, text in probes]), []
        for word in dict.fromkeys(word for word, _ in probes):
            rows = np.array([word == other for other, _ in probes])
            fall = Mean.of(falls[rows], np.ones(rows.sum()), groups[rows])
            effects += [fall.named(word)] if fall.value > max(fall.margin(), _LEAST_FALL) else []
        found += largest(schema.outcomes[outcome], effects)
    return found


def _words_of(rows: pd.DataFrame, columns: list[str]) -> list[Words]:
    return [Words(texts) for texts in rows[columns].to_numpy(object).tolist()]


def _sampled(dataset: Dataset) -> Array:
    """Positions in random order, of one row for each origin, so that copies count once."""
    rows = np.random.default_rng(0).permutation(len(dataset))
    return rows[~pd.Index(origins_of(dataset)[rows]).duplicated()][:_COUNTED_ROWS]


def _held_out_texts(parts: Sequence[HeldOut], columns: list[str]) -> list[_Text]:
    """In random order, so that the first holders of a word come from all the parts."""
    texts = []
    for place, part in enumerate(parts):
        rows, groups = _sampled(part.rows), group_ids_of(part.rows)
        has = part.model.schema.has_outcomes(part.rows.targets)
        words = _words_of(part.rows.features.iloc[rows], columns)
        texts += [_Text(place, r, w, has[r], groups[r]) for r, w in zip(rows, words, strict=True)]
    return [texts[place] for place in np.random.default_rng(0).permutation(len(texts))]


def _typical_words(dataset: Dataset, columns: list[str]) -> Iterator[list[str]]:
    """Each outcome's words that are commoner in its rows than chance allows, surest first."""
    rows = _sampled(dataset)
    words = [list(one.spellings) for one in _words_of(dataset.features.iloc[rows], columns)]
    if not any(words):
        return
    counter = CountVectorizer(analyzer=iter)
    present, names = counter.fit_transform(words), counter.get_feature_names_out()
    uses, lengths = np.ravel(present.sum(axis=0)), np.ravel(present.sum(axis=1))
    has = dataset.schema.has_outcomes(dataset.targets[rows])
    tests = max(np.count_nonzero(uses >= _FEWEST_USES), 1) * has.shape[1]
    for chosen in has.T:
        inside = present.T @ chosen.astype(int)
        # A class of long texts has more than its share of every word.
        share = max(chosen.mean(), lengths[chosen].sum() / lengths.sum())
        sure = (uses >= _FEWEST_USES) & (bdtrc(inside - 1, uses, share) < ALPHA / tests)
        excess = (inside - uses * share) / np.sqrt(uses)
        yield names[sure][np.argsort(-excess[sure], kind="stable")].tolist()


def _falls(
    parts: Sequence[HeldOut],
    columns: list[str],
    outcome: int,
    probes: Sequence[tuple[str, _Text]],
    random: np.random.Generator,
) -> Array:
    """For each word and text, the mean fall in the outcome's log-odds when the word is deleted."""
    label, code = (own[outcome] for own in parts[0].model.schema.outcome_codes)
    falls, versions = np.zeros(len(probes)), 2 * len(_KEPT_SHARES)
    for place, part in enumerate(parts):
        if not (own := [i for i, (_, text) in enumerate(probes) if text.part == place]):
            continue
        texts = np.concatenate([_with_and_without(*probes[i], random) for i in own], axis=1)
        rows = part.rows.features.iloc[np.repeat([probes[i][1].row for i in own], versions)]
        rows = rows.assign(**dict(zip(columns, texts, strict=True)))
        odds = log_odds(probabilities(part.model, rows)[:, label], code)
        falls[own] = odds.reshape(len(own), 2, -1).mean(axis=2) @ [1, -1]
    return falls


def _with_and_without(word: str, text: _Text, random: np.random.Generator) -> Array:
    """Thinned versions of a row's texts with the word, and then the same without it."""
    kept = np.tile(random.random(len(text.words)) < _KEPT_SHARES[:, None], (2, 1))
    kept[:, list(text.words.spellings).index(word)] = np.repeat([True, False], len(_KEPT_SHARES))
    return np.array(text.words.keeping(kept), dtype=object)
