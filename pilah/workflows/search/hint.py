"""Whether a finished search should point to `--space semantic`.

The rule describes the data on which a fine-tuned encoder was measured to add 0.035 to 0.09 of
macro-F1: 600 to 12,000 questions, tweets or reviews, on which counting words scored 0.74 to 0.91.
"""

from collections.abc import Sequence

import numpy as np

from pilah.records import Dataset, Trial
from pilah.spaces.assembly import columns_of
from pilah.spaces.makers import FINE_TUNE
from pilah.spaces.space import Space

HINT = (
    "The texts carry this score and it has room to rise, so --space semantic, which adds a "
    "pretrained language model and takes minutes, is likely to do better."
)

_PUBLISHED = (
    "concept-features",
    "field-fusion",
    "lexicon-stacking",
    "resampled-boosting",
    "term-weighting",
)
_LEAST_WORDS, _SAMPLED_ROWS = 5, 500
_MOST_ROWS = 30_000
"""Of more rows than this, an encoder on a laptop reads only a part, and word counts read all."""

_CEILING = 0.92
_LEAST_LEAD, _TEXTS_SHARE = 0.1, 0.9
"""Texts carry the score if alone they lead chance by so much, and by this share of any lead."""


def semantic_hint(space: Space, dataset: Dataset, ranked: Sequence[Trial]) -> str | None:
    """HINT, if the space has no encoder, real texts carry the score, and that is not near 1."""
    purposeful = space.name in _PUBLISHED or space.against is not None
    if purposeful or _has_encoder(space) or len(dataset) > _MOST_ROWS:
        return None
    complete = [trial for trial in ranked if "f1_macro" in trial.metrics and not trial.retired]
    has_room = all(trial.metrics["f1_macro"] < _CEILING for trial in complete)
    return HINT if has_room and _has_prose(dataset) and _texts_carry(dataset, complete) else None


def _has_encoder(space: Space) -> bool:
    slots = (slot for pipeline in space.start + space.pipelines for slot in pipeline.slots.values())
    return any({"embeddings", FINE_TUNE} & set(name.split("+")) for slot in slots for name in slot)


def _has_prose(dataset: Dataset) -> bool:
    """Whether a typical row has a sentence, and not only a name or a few keywords."""
    rows = dataset.features.iloc[:: len(dataset) // _SAMPLED_ROWS + 1]
    words = [[len(text.split()) for text in rows[name]] for name in dataset.schema.names("text")]
    return bool(words) and bool(np.median(np.sum(words, axis=0)) >= _LEAST_WORDS)


def _texts_carry(dataset: Dataset, complete: Sequence[Trial]) -> bool:
    schema = dataset.schema
    texts, chance = set(schema.names("text")), 1 / schema.n_classes
    best, of_texts = 0.0, 0.0
    for trial in (trial for trial in complete if not trial.members):
        lead = trial.metrics["f1_macro"] - chance
        best = max(best, lead)
        if texts.issuperset(columns_of(str(trial.settings["fields"]), schema)):
            of_texts = max(of_texts, lead)
    return of_texts >= max(_LEAST_LEAD, _TEXTS_SHARE * best)
