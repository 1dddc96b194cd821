"""Running a Hugging Face encoder with PyTorch, on the quickest device and precision at hand."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from typing import Any

import numpy as np
import torch

from pilah.records import Array

Tokens = list[int]

_BATCH_TOKENS = 2_048
_WORTHWHILE = 1.25
"""How many times quicker bfloat16 must multiply matrices, to pay for converting them."""


@cache
def device() -> torch.device:
    """An NVIDIA or Apple GPU if there is one, and otherwise the processor."""
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def attention() -> str | None:
    """The `attn_implementation` to ask for. A processor's fused one is slow on short texts."""
    return "eager" if device().type == "cpu" else None


@cache
def quickest_type() -> torch.dtype:
    """bfloat16 if that is quicker here than float32. Where it is only emulated, it is slower."""
    with suppress(RuntimeError, TypeError):  # This device has no such type.
        if _product_seconds(torch.float32) > _WORTHWHILE * _product_seconds(torch.bfloat16):
            return torch.bfloat16
    return torch.float32


def quickest_precision() -> AbstractContextManager[Any]:
    """A context in which a float32 network computes in the `quickest_type`."""
    if quickest_type() == torch.float32:
        return nullcontext()
    return torch.autocast(device().type, quickest_type())


def tokenized(tokenizer: Any, texts: Iterable[str]) -> list[Tokens]:
    """Each text's token ids, by a `tokenizers.Tokenizer`. No text gets none."""
    return [one.ids or [0] for one in tokenizer.encode_batch([text.strip() for text in texts])]


def pooled(network: Any, batch: Sequence[Tokens], pooling: str = "mean") -> torch.Tensor:
    """One vector for each text: the "mean" of its tokens' last states, or the "first" token's."""
    lengths = np.array([len(tokens) for tokens in batch])
    real = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(real.shape, getattr(network.config, "pad_token_id", None) or 0, np.int64)
    ids[real] = np.concatenate(batch)
    mask = torch.from_numpy(real.astype(np.int64)).to(device())
    states = network(input_ids=torch.from_numpy(ids).to(device()), attention_mask=mask)[0].float()
    if pooling == "first":
        return states[:, 0]
    return (states * mask[:, :, None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def vectors(network: Any, texts: Sequence[Tokens], pooling: str = "mean") -> Array:
    """`pooled` for any number of texts, without gradients."""
    found = np.empty((len(texts), network.config.hidden_size), np.float32)
    with torch.no_grad():
        for rows in _of_like_length(texts):
            found[rows] = pooled(network, [texts[row] for row in rows], pooling).cpu().numpy()
    return found


def _of_like_length(texts: Sequence[Tokens]) -> Iterator[list[int]]:
    """Batches of positions, with little padding and a bounded number of tokens."""
    order = sorted(range(len(texts)), key=lambda row: -len(texts[row]))
    start = 0
    while start < len(order):
        longest = len(texts[order[start]])
        rows = order[start : start + max(_BATCH_TOKENS // longest, 1)]
        rows = [row for row in rows if len(texts[row]) >= 0.8 * longest - 2]
        start += len(rows)
        yield rows


def _product_seconds(dtype: torch.dtype) -> float:
    side = 384 if device().type == "cpu" else 4_096
    matrix, seconds = torch.ones(side, side, dtype=dtype, device=device()), []
    for _ in range(6):
        started = time.perf_counter()
        (matrix @ matrix.T)[0, 0].item()  # Reading a value waits for a GPU.
        seconds.append(time.perf_counter() - started)
    return min(seconds)
