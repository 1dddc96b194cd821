"""Sentence embeddings from a pretrained model."""

import functools
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from pilah.errors import InputError, PilahError
from pilah.records import Array


class SentenceEmbedder(TransformerMixin, BaseEstimator):
    """Embed texts as unit vectors.

    A saved model holds the encoder's name and revision, but not its weights. The classifier was
    fitted on the vectors of that revision, so it must not follow a later one.
    """

    revision_: str | None = None

    def __init__(self, model: str = "") -> None:
        self.model = model

    def __getstate__(self) -> dict[str, Any]:
        # A search embeds the texts once and never fits this step, so saving is the time to look.
        return {**super().__getstate__(), "revision_": self.revision_ or _revision(self.model)}

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        return self

    def transform(self, X: Iterable[str]) -> Array:
        encoder = _encoder(self.model, self.revision_)
        vectors = encoder.encode(list(X), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        width = self.transform([""]).shape[1]
        return np.array([f"embedding {i}" for i in range(width)], dtype=object)


def _revision(name: str) -> str | None:
    """The commit that this machine last downloaded. None for a folder, or if it has none."""
    if not Path(name).exists():
        with suppress(ImportError, ValueError):
            from huggingface_hub import try_to_load_from_cache

            for repository in (name, f"sentence-transformers/{name}"):
                if isinstance(file := try_to_load_from_cache(repository, "config.json"), str):
                    return Path(file).parent.name
    return None


@functools.cache
def _encoder(name: str, revision: str | None) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging
    except ImportError as error:
        raise InputError(
            'Embeddings need an extra: run pip install ".[embeddings]" in pilah\'s folder.'
        ) from error
    verbosity, shows_progress = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        return SentenceTransformer(name, revision=revision, trust_remote_code=False)
    except OSError as error:
        raise PilahError(
            f"Could not load the embedding model {name!r}. Check its name and your connection, "
            f"or give a folder that holds it. ({error})"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
        if shows_progress:
            logging.enable_progress_bar()
