"""A real Model whose probabilities follow a rule that a test has written."""

from dataclasses import replace

import numpy as np

from pilah.models.checks.profile import profile_of
from pilah.models.head import Head
from pilah.models.model import FittedStep, Member, Model
from pilah.records import Column, Dataset, Schema


class _Rule:
    classes_ = np.arange(2)

    def __init__(self, says_yes):
        self.says_yes = says_yes

    def decision_function(self, rows):
        yes = np.clip(np.asarray(self.says_yes(rows), float), 1e-15, 1 - 1e-15)
        return np.log(yes / (1 - yes))

    def predict(self, rows):
        return (self.decision_function(rows) > 0).astype(int)


def following(frame, says_yes, roles=None):
    """As if trained on the frame, whose columns are numbers unless `roles` says otherwise."""
    columns = tuple(Column(name, (roles or {}).get(name, "number")) for name in frame)
    schema = Schema(columns, ("y",), ("no", "yes"))
    steps = (FittedStep("rule", _Rule(says_yes), ()),)
    head = Head(np.ones(1), np.ones(1), np.zeros(2), np.zeros(2))
    model = Model(schema, steps, (Member("rule", tuple(frame), ("rule",)),), (head,))
    targets = np.arange(len(frame))[:, None] % 2
    rows = Dataset("d", schema, frame, targets, np.arange(len(frame)))
    return replace(model, profile=profile_of(rows, targets, {}))
