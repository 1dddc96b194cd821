"""Sentence embeddings from a pretrained model."""

import functools
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from pilah.models.encoders.stored import TextEncoder, cached_revision, require_extra
from pilah.records import Array

_PROBES = ["Anak saya SUDAH bisa jalan!", "A Longer text, which needs no padding 😀"]


class SentenceEmbedder(TransformerMixin, BaseEstimator):
    """Embed texts as unit vectors.

    A model is saved `with_own_weights`. Where that cannot be done, it holds the encoder's name and
    revision: its classifier was fitted on that revision's vectors, so it must not follow another.
    """

    revision_: str | None = None

    def __init__(self, model: str = "") -> None:
        self.model = model

    def __getstate__(self) -> dict[str, Any]:
        # A search embeds the texts once and never fits this step, so saving is the time to look.
        return {
            **super().__getstate__(),
            "revision_": self.revision_ or cached_revision(self.model),
        }

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> Array:
        """As `transform`, but in half precision where that is quicker."""
        _encoder(self.model, self.revision_)
        from pilah.models.encoders.network import quickest_precision

        with quickest_precision():
            return self.transform(X)

    def with_own_weights(self) -> TextEncoder | Self:
        return _stored(self.model, self.revision_) or self

    def transform(self, X: Iterable[str]) -> Array:
        encoder = _encoder(self.model, self.revision_)
        vectors = encoder.encode(list(X), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, dtype=np.float32)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        width = self.transform([""]).shape[1]
        return np.array([f"embedding {i}" for i in range(width)], dtype=object)


@functools.cache
def _encoder(name: str, revision: str | None) -> Any:
    require_extra("sentence_transformers")
    from sentence_transformers import SentenceTransformer

    from pilah.models.encoders.network import attention
    from pilah.models.encoders.pretrained import loading

    with loading(name):
        options = {"attn_implementation": attention()}
        return SentenceTransformer(
            name, revision=revision, trust_remote_code=False, model_kwargs=options
        )


@functools.lru_cache(maxsize=1)
def _stored(name: str, revision: str | None) -> TextEncoder | None:
    """A copy that gives the same vectors. None if the model has parts that a copy would lack."""
    from pilah.models.encoders.network import tokenized, vectors
    from pilah.models.encoders.pretrained import Pretrained

    model = _encoder(name, revision)
    if not hasattr(model[0], "auto_model") or not hasattr(model.tokenizer, "backend_tokenizer"):
        return None
    encoder = Pretrained.of(
        name, revision, model[0].auto_model, model.tokenizer, model.max_seq_length
    )
    dense = tuple(_dense(module) for module in model if hasattr(module, "linear"))
    copy = replace(encoder.stored(), dense=dense, unit=True)
    expected = model.encode(_PROBES, normalize_embeddings=True, show_progress_bar=False)
    for pooling in ("mean", "first"):
        found = vectors(encoder.network, tokenized(encoder.tokenizer, _PROBES), pooling)
        with suppress(ValueError):  # The widths differ.
            if np.allclose(copy.finished(found), expected, atol=1e-4):
                return replace(copy, pooling=pooling)
    return None


def _dense(module: Any) -> tuple[Array, Array, bool]:
    matrix, bias = module.linear.weight.detach().cpu().numpy(), module.linear.bias
    bias = np.zeros(len(matrix), np.float32) if bias is None else bias.detach().cpu().numpy()
    return matrix, bias, type(module.activation_function).__name__ == "Tanh"
