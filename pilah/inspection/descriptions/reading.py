"""One member's classifier for one label, with all that is needed to read it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pilah.inspection.descriptions.features import Features
from pilah.inspection.descriptions.naming import Names
from pilah.inspection.descriptions.training import Refit, TrainingRows
from pilah.models.head import Head
from pilah.records import Array


@dataclass(frozen=True, eq=False)
class TracedClassifier:
    """A fitted classifier whose columns have been traced, and the head that its scores go to."""

    key: str
    estimator: Any
    features: Features
    head: Head
    """The model's own head, or for a member of an ensemble just the member's calibration."""
    label: int
    reference: int
    """The code of the class that odds are taken against."""
    names: Names
    training: TrainingRows | None
    refit: Refit | None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.names.model.schema.classes_of(self.label)

    @property
    def sharpness(self) -> float:
        """What a head that is not a stack multiplies the classifier's log-odds by."""
        return float(self.head.scales[0] * self.head.weights[0])

    def rows(self) -> tuple[Any, Array]:
        """The classifier's input for the training rows, and their class codes."""
        assert self.training is not None
        return self.training.given_to(self.key), self.training.dataset.targets[:, self.label]


def calibration_only(head: Head, member: int) -> Head:
    """The head that gives one member's own calibrated probabilities."""
    zeros = np.zeros_like(head.bias)
    return Head(head.scales[[member]], np.ones(1), zeros, zeros)
