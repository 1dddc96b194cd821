"""An encoder that carries its own weights, so that it predicts without a network connection."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from pilah.errors import InputError
from pilah.records import Array

SAFETENSORS = ".safetensors"


@dataclass(frozen=True, eq=False, repr=False)
class Weights:
    """The content of a safetensors file, which is kept beside the model's own file."""

    content: bytes

    @cached_property
    def name(self) -> str:
        """The file's name, which is a hash of its content."""
        return hashlib.sha256(self.content).hexdigest()[:24] + SAFETENSORS


@dataclass(frozen=True, eq=False, repr=False)
class TextEncoder:
    """Turns each text into a vector, in single precision on any machine."""

    name: str
    revision: str | None
    """With `name`, the pretrained model that it came from. Neither is needed to predict."""
    config: str
    """The transformers library's `config.json`."""
    tokenizer: str
    """The tokenizers library's `tokenizer.json`."""
    weights: tuple[Weights, ...]
    pooling: str = "mean"
    dense: tuple[tuple[Array, Array, bool], ...] = ()
    """Layers after the pooling: each one's matrix and bias, and whether tanh follows."""
    unit: bool = False
    """Whether the vectors are scaled to a length of one."""

    def transform(self, X: Iterable[str]) -> Array:
        network, tokenizer = self._built
        from pilah.models.encoders.network import tokenized, vectors

        return self.finished(vectors(network, tokenized(tokenizer, list(X)), self.pooling))

    def finished(self, pooled: Array) -> Array:
        """Pooled vectors after the dense layers and the scaling."""
        for matrix, bias, squashed in self.dense:
            pooled = pooled @ matrix.T + bias
            pooled = np.tanh(pooled) if squashed else pooled
        lengths = np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-12)
        return pooled / lengths if self.unit else pooled

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_built"}

    @cached_property
    def _built(self) -> tuple[Any, Any]:
        require_extra("torch", "transformers")
        import torch
        import transformers
        from safetensors.torch import load
        from tokenizers import Tokenizer

        from pilah.models.encoders.network import device
        from pilah.models.encoders.pretrained import loading

        tensors = {k: v for part in self.weights for k, v in load(part.content).items()}
        # A private setting could name attention code for the library to download.
        settings = {k: v for k, v in json.loads(self.config).items() if "implementation" not in k}
        with loading(self.name), torch.random.fork_rng([]):
            config = transformers.AutoConfig.for_model(**settings)
            kind: Any = transformers.MODEL_MAPPING[type(config)]
            network, report = kind.from_pretrained(
                None,
                config=config,
                state_dict=tensors,
                attn_implementation="eager",
                output_loading_info=True,
            )
            if any(not key.startswith("pooler.") for key in report["missing_keys"]):
                raise ValueError("this version of transformers expects other weights")
        return network.float().to(device()).eval(), Tokenizer.from_str(self.tokenizer)


def cached_revision(name: str) -> str | None:
    """The commit that this machine last downloaded. None for a folder, or if it has none."""
    if not Path(name).exists():
        with suppress(ImportError, ValueError):
            from huggingface_hub import try_to_load_from_cache

            for repository in (name, f"sentence-transformers/{name}"):
                if isinstance(file := try_to_load_from_cache(repository, "config.json"), str):
                    return Path(file).parent.name
    return None


def require_extra(*modules: str) -> None:
    """Raise an InputError with the cure unless these modules are installed."""
    if not all(map(find_spec, modules)):
        raise InputError(
            'Pretrained encoders need an extra: run pip install ".[embeddings]" in pilah\'s folder.'
        )
