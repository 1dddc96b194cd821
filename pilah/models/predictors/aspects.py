"""The fitted form of `pilah.models.classifiers.aspects.AspectModel`, which explains it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_expit, logsumexp

from pilah.records import Array

_IMPOSSIBLE = -1e4


@dataclass(frozen=True, eq=False)
class AspectScores:
    """Turns rows into the log-probability of every class of every label."""

    weights: Array
    """A row for each input column. Its columns give a margin for whether each label is mentioned,
    and then one for each of the `opinions`."""
    intercepts: Array
    corrections: Array
    """For each label, the log-odds of a mention as a linear function of its `evidence`."""
    silent: Array
    """For each label, the code of the class that it has when it is not mentioned."""
    opinions: Array
    """As (labels, classes): which class codes a label may have when it is mentioned."""

    def transform(self, X: Any) -> Array:
        """The columns go by label, and then by class code."""
        margins, n_labels = X @ self.weights + self.intercepts, len(self.silent)
        mention = (evidence(margins[:, :n_labels]) * self.corrections).sum(axis=2)
        logs = np.full((len(margins), *self.opinions.shape), _IMPOSSIBLE)
        logs[:, self.opinions] = log_expit(margins[:, n_labels:])
        logs += log_expit(mention)[..., None] - logsumexp(logs, axis=2, keepdims=True)
        logs[:, np.arange(n_labels), self.silent] = log_expit(-mention)
        return logs.reshape(len(logs), -1)


def evidence(margins: Array) -> Array:
    """For each row and label: its own margin, the chance that no other is mentioned, and 1."""
    silence = log_expit(-margins)
    alone = np.exp(silence.sum(axis=1, keepdims=True) - silence)
    return np.stack([margins, alone, np.ones_like(margins)], axis=2)
