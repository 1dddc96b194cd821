"""What a candidate would cost as a saved model, for a study that bounds speed or size."""

from collections.abc import Sequence

import numpy as np

from pilah.evaluation import costs
from pilah.evaluation.evaluator import StepOutput
from pilah.execution.tasks import ModelCosts
from pilah.models.checks.profile import Profile
from pilah.models.compaction import as_saved, compacted
from pilah.models.head import Head
from pilah.models.model import Member, Model
from pilah.records import Dataset
from pilah.spaces.steps import Candidate

_SECONDS = 0.12


def measure(
    candidate: Candidate, outputs: Sequence[StepOutput], dataset: Dataset, profile: Profile
) -> ModelCosts:
    """The costs of the model that these outputs, one for each label, came from."""
    steps = {key: as_saved(step) for output in outputs for key, step in output.steps.items()}
    member = Member(candidate.name, candidate.columns, tuple(output.key for output in outputs))
    biases = (np.zeros(len(dataset.schema.classes_of(label))) for label in range(len(outputs)))
    heads = tuple(Head(np.ones(1), np.ones(1), zeros, zeros) for zeros in biases)
    model = Model(dataset.schema, compacted(steps.values()), (member,), heads, profile)
    return ModelCosts(costs.row_seconds(model, dataset.features, _SECONDS), costs.step_bytes(model))
