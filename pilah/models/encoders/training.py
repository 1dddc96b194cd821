"""Fine-tuning an encoder under a linear classifier for each label, one batch at a time."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import cast

import numpy as np
import torch
from safetensors.torch import load

from pilah.models.encoders.network import (
    Tokens,
    device,
    pooled,
    quickest_type,
    tokenized,
    vectors,
)
from pilah.models.encoders.pretrained import Pretrained, as_safetensors
from pilah.records import Array

_BASE_RATE, _BASE_WIDTH = 6e-5, 768
"""The learning rate that suits an encoder of this width. Narrower ones take higher rates."""
_CLASSIFIER_RATE = 1e-3
_WARM_UP, _FIRST_STEPS = 0.08, 8
_SORTED_BATCHES = 32


class FineTuner:
    """Trains the upper layers of an encoder together with a linear classifier on its mean state.

    The table of words and the lowest `frozen` share of the layers stay as they are, and dropout is
    off. On a processor that takes half the time.
    """

    def __init__(
        self,
        encoder: Pretrained,
        n_classes: Sequence[int],
        learning_rate: float | None,
        frozen: float,
    ) -> None:
        self.encoder, self._n_classes = encoder, list(n_classes)
        network, layers = encoder.network, encoder.layers
        network.requires_grad_(False)
        for layer in layers[min(int(frozen * len(layers)), len(layers) - 1) :]:
            layer.requires_grad_(True)
        width = network.config.hidden_size
        self._working = {n: one for n, one in network.named_parameters() if one.requires_grad}
        # The network computes in the quickest precision, in which small updates would be lost.
        own = {name: one.detach().clone() for name, one in self._working.items()}
        for tensor in own.values():
            tensor.grad = torch.zeros_like(tensor)
        for tensor in network.parameters():
            tensor.data = tensor.data.to(quickest_type())
        self._coef = torch.zeros(sum(n_classes), width, device=device(), requires_grad=True)
        self._intercept = torch.zeros(sum(n_classes), device=device(), requires_grad=True)
        self._trained = own | {"coef": self._coef, "intercept": self._intercept}
        self._rates = learning_rate or _BASE_RATE * (_BASE_WIDTH / width) ** 0.25, _CLASSIFIER_RATE
        groups = [{"params": list(own.values())}, {"params": [self._coef, self._intercept]}]
        self._optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=device().type != "mps")
        self._steps = 0

    def step(self, batch: Sequence[Tokens], targets: Array, progress: float, peak: float) -> None:
        """Learn from one batch, whose `targets` are class codes as (rows, labels).

        The learning rate rises to `peak` times its usual value, and then falls to zero as
        `progress` goes from 0 to 1. It also starts low after `restore`, while Adam settles.
        """
        self._steps += 1
        rising = min(progress / _WARM_UP, self._steps / _FIRST_STEPS)
        share = peak * min(rising, (1 - progress) / (1 - _WARM_UP))
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * share
        states = pooled(self.encoder.network, batch)
        logits = (states @ self._coef.T + self._intercept).split(self._n_classes, dim=1)
        codes = torch.from_numpy(targets.T.astype(np.int64)).to(device())
        losses = list(map(torch.nn.functional.cross_entropy, logits, codes))
        torch.stack(losses).mean().backward()
        for name, working in self._working.items():
            if working.grad is not None:
                cast(torch.Tensor, self._trained[name].grad).copy_(working.grad)
            working.grad = None
        size = torch.nn.utils.clip_grad_norm_(list(self._trained.values()), 1.0)
        if not size.isfinite():
            raise ValueError("Fine-tuning diverged. Give it a lower learning_rate.")
        self._optimizer.step()
        self._coef.grad = self._intercept.grad = None
        self._update_network()

    def vectors(self, texts: Array) -> Array:
        """What the `classifiers` are given for these texts."""
        return vectors(self.encoder.network, tokenized(self.encoder.tokenizer, texts))

    def classifiers(self) -> list[tuple[Array, Array]]:
        """Each label's coefficients, as (classes, width), and intercepts."""
        edges = np.cumsum(self._n_classes)[:-1]
        parts = (np.split(p.detach().cpu().numpy(), edges) for p in (self._coef, self._intercept))
        return list(zip(*parts, strict=True))

    def trained_weights(self) -> bytes:
        """All that training has changed, as safetensors."""
        return as_safetensors(self._trained)

    def restore(self, weights: bytes, share: float = 1.0) -> None:
        """Move all that training changes to these `trained_weights`, or a `share` of the way."""
        with torch.no_grad():
            for name, tensor in load(weights).items():
                self._trained[name].lerp_(tensor.to(self._trained[name]), share)
        self._update_network()

    def _update_network(self) -> None:
        with torch.no_grad():
            for name, working in self._working.items():
                working.copy_(self._trained[name])


def batches(
    encoder: Pretrained, texts: Array, new: Array, old: Array, replayed: int, size: int, seed: int
) -> Iterator[tuple[Array, list[Tokens]]]:
    """Endless batches of rows with their tokens. The texts in a batch are of like length.

    Each pass holds all the `new` rows, and `replayed` of the `old` ones.
    """
    for number in count():
        random = np.random.default_rng([seed, number, len(old)])
        order = random.permutation(np.r_[new, random.choice(old, replayed, replace=False)])
        for rows in np.array_split(order, -(-len(order) // (size * _SORTED_BATCHES))):
            tokens = tokenized(encoder.tokenizer, texts[rows])
            # Some noise keeps a small file from forming the same batches in every pass.
            lengths = np.array([len(one) for one in tokens]) * random.uniform(1, 1.1, len(rows))
            parts = np.array_split(np.argsort(lengths), -(-len(rows) // size))
            for place in random.permutation(len(parts)):
                yield rows[parts[place]], [tokens[i] for i in parts[place]]
