"""Which distributions a model needs in order to predict."""

from collections.abc import Iterable, Iterator
from typing import Any

from pilah.records import Schema
from pilah.text.settings import Preparation

_ALWAYS = ("numpy", "pandas", "pyarrow", "scipy")
_OF_A_STEP = {
    "BoostedTrees": ["lightgbm"],
    "Booster": ["lightgbm"],
    "Forest": ["scikit-learn"],
    "NearestNeighbours": ["scikit-learn"],
    "SupportVectors": ["scikit-learn"],
    "SentenceEmbedder": ["sentence-transformers"],
    "TextEncoder": ["torch", "transformers", "tokenizers", "safetensors"],
}
_PLAIN_STEPS = (
    "pilah.models.predictors.",
    "pilah.models.encoders.",
    "pilah.models.features.columns",
)
"""The modules of the steps that are not scikit-learn estimators."""


def requirements_of(schema: Schema, estimators: Iterable[Any]) -> list[str]:
    """The names of the distributions that these fitted steps import to answer rows."""
    names = [*_ALWAYS, *["ftfy"] * any(column.unescape for column in schema.columns)]
    for estimator in estimators:
        kind = type(estimator)
        names += _OF_A_STEP.get(kind.__name__, [])
        names += [] if kind.__module__.startswith(_PLAIN_STEPS) else ["scikit-learn"]
        if isinstance(preparation := getattr(estimator, "preparation", None), Preparation):
            names += _of_texts(preparation)
    return list(dict.fromkeys(names))


def _of_texts(settings: Preparation) -> Iterator[str]:
    indonesian, english = settings.language != "en", settings.language != "id"
    if settings.tokenizer != "regex" or (english and settings.stem):
        yield "nltk"
    if indonesian and (settings.stem or settings.stop_words != "keep"):
        yield "PySastrawi"
    if indonesian and settings.slang:
        yield "indoNLP"
    if settings.stem:
        yield "platformdirs"
