"""What a description gains from the study that a model came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pilah.models.model import Model
from pilah.records import Array, Dataset
from pilah.spaces.steps import Step


@dataclass(frozen=True, eq=False)
class Refit:
    """How to fit a member's classifier again."""

    classifier: Step
    share: float
    """The share of the rows that it was fitted on."""
    seed: int


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """The rows that a model was fitted on."""

    model: Model
    dataset: Dataset
    group_ids: Array
    """For each row, a value that it shares with its twins and its group."""
    refits: Mapping[int, Refit] = field(default_factory=dict)
    """By the member's position."""
    _outputs: dict[str, Any] = field(default_factory=dict)

    def given_to(self, key: str) -> Any:
        """The matrix that the classifier with this key is given for the rows."""
        steps = {step.key: step for step in self.model.steps}

        def run(wanted: str) -> Any:
            if wanted not in self._outputs:
                for source in steps[wanted].inputs:
                    run(source)
                rows = self.dataset.features
                self._outputs[wanted] = self.model.output_of(steps[wanted], rows, self._outputs)
            return self._outputs[wanted]

        return run(steps[key].inputs[0])
