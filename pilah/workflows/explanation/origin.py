"""Finding the study that a model came from, and what it adds to the model's description."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from pilah import cells
from pilah.datasets.files.reading import read_chunks
from pilah.errors import PilahError
from pilah.evaluation.evaluator import step_of
from pilah.inspection.descriptions.training import Refit, TrainingRows
from pilah.models.model import Model
from pilah.records import Trial
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.tracking.stores.entities import STUDY, TRIAL, UID, ModelVersion
from pilah.workflows.use.references import OpenedModel

_TEXTS_FOR_AN_ENSEMBLE = 8_000
"""Each member counts its terms again, so the members of a text ensemble see only so many rows."""


@dataclass(frozen=True, eq=False)
class Origin:
    """The study and the trial that a version was registered from."""

    study: Study
    trial: Trial

    def training_rows(self, model: Model) -> TrainingRows:
        dataset, group_ids = self.study.dataset, self.study.splits.group_ids
        texts = model.members[1:] and model.schema.names("text")
        if texts and len(dataset) > _TEXTS_FOR_AN_ENSEMBLE:
            rows = np.random.default_rng(0).permutation(len(dataset))[:_TEXTS_FOR_AN_ENSEMBLE]
            return TrainingRows(model, dataset[rows], group_ids[rows], dict(self._refits(model)))
        return TrainingRows(model, dataset, group_ids, dict(self._refits(model)))

    def spellings(self) -> dict[str, dict[str, str]]:
        """By column, how the start of the study's file writes each category, if it is still there.

        A study keeps categories in lower case only. Each spelling is one that a model reads as its
        category, so an edited file cannot make a description untrue.
        """
        schema, found = self.study.definition.schema, {}
        wanted = schema.names("category")
        study = self.study.definition
        for source in (study.read_from or study.sources)[: bool(wanted)]:
            with suppress(PilahError, OSError):
                chunk = next(read_chunks(source, wanted=schema.inputs, classes=schema.classes))
                positions = cells.positions_by_key(chunk)
                for name in (name for name in wanted if cells.key(name) in positions):
                    found[name] = _commonest_spellings(chunk.iloc[:, positions[cells.key(name)]])
        return found

    def _refits(self, model: Model) -> Iterator[tuple[int, Refit]]:
        study, fold_rows = self.study, len(self.study.splits.folds[0].train)
        used = compress(self.trial.members, self.trial.weights)
        for number in [*used] or [self.trial.number]:
            with suppress(PilahError):  # A user's own code may be gone.
                candidate = study.candidate(number)
                share = min((candidate.sample or fold_rows) / fold_rows, 1.0)
                namesakes = [m for m in model.members if m.name == candidate.name]
                # An earlier format's keys differ from today's, and then the name must do.
                alike = [
                    m for m in namesakes if step_of(m.classifiers[0]) == candidate.classifier.key
                ]
                for member in alike or namesakes * (len(namesakes) == 1):
                    refit = Refit(candidate.classifier, share, study.definition.seed)
                    yield model.members.index(member), refit


def origin_of(opened: OpenedModel) -> Origin | str:
    """A model's study and trial, or else why they are not at hand."""
    if not isinstance(opened.source, ModelVersion):
        return "An exported folder holds no training rows"
    tags = opened.source.tags
    with suppress(KeyError, ValueError, PilahError):
        study = Study.open(tags[STUDY], Storage(None))
        if study.definition.uid == tags[UID]:
            return Origin(study, study.trial(int(tags[TRIAL])))
    name = f"The study {tags[STUDY]}" if STUDY in tags else "Its study"
    return f"{name} is not in this project, nor in a database that PILAH_STORAGE names"


def _commonest_spellings(values: pd.Series) -> dict[str, str]:
    uses = cells.texts(values).value_counts(sort=False).sort_values(kind="stable")
    written = pd.Series(uses.index)
    return dict(zip(cells.categories(written), written, strict=True))
