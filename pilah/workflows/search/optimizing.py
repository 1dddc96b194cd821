"""Running a designed study's trials. This needs no MLflow, and no disk if storage is in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from pilah.errors import InputError
from pilah.execution.executor import Executor
from pilah.execution.scheduler import Scheduler
from pilah.migration.studies import with_fingerprints
from pilah.records import Dataset, Listener, SearchCall
from pilah.search.loop import SearchLoop
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage, check_name
from pilah.search.study import Study
from pilah.text.stems.sastrawi import check_sastrawi
from pilah.workflows.search.continuing import (
    check_same,
    keeps_twins_apart,
    name_for,
    with_edited_space,
)
from pilah.workflows.search.design import Design
from pilah.workflows.search.repeating import repeating_code


@contextmanager
def open_study(
    design: Design, storage: Storage, listeners: Sequence[Listener] = ()
) -> Iterator[Study]:
    """Create the study, or open it to continue. No other search can have it meanwhile."""
    asked, inputs = design.study, design.inputs
    check_name(asked.name)
    if asked.schema.names("text") and asked.schema.language != "en":
        check_sastrawi()  # Otherwise every trial that stems would fail by itself.
    with storage.locked(name := name_for(design, storage)):
        store = storage.find(name) or storage.create(asked)
        artifacts = storage.artifacts(store.definition, writable=True)
        stored = artifacts.inputs()
        began = with_fingerprints(store.definition, stored or inputs)
        check_same(began, asked)
        if stored is None:
            artifacts.save_inputs(inputs)
        elif keeps_twins_apart(stored, design):
            inputs = replace(inputs, splits=stored.splits)
            if stored.dataset.schema.layout or asked.schema.layout:
                artifacts.save_inputs(inputs)  # Whether cells are kept as given may have changed.
            else:
                inputs = replace(inputs, test=stored.test)
                if _have_moved(stored.dataset, inputs.dataset):
                    artifacts.save_inputs(inputs)
        else:
            raise InputError(
                f"The study {name} cannot continue: copies, or visits of one person, lie on both "
                "sides of its holdout, which flatters its score. Choose another --name."
            )
        if began.fingerprints["space"] != asked.fingerprints["space"]:
            store = with_edited_space(store, design, storage)
        for listener in listeners:
            listener.study_opened(store.definition, tuple(store.trials.values()))
        study = Study(store, artifacts, inputs, listeners)
        study.keep(design.space.own)
        yield study


def optimize(study: Study, design: Design, executor: Executor) -> tuple[Objective, str | None]:
    """Run trials until the design's budget ends. Gives the objective, and any remark on the end."""
    objective = Objective(
        study, Scheduler(executor, design.fold_seconds, design.budget.clock), design.budget
    )
    before, finished = len(study.store), len(study.trials)
    try:
        remark = SearchLoop(objective, design.space, design.candidates, design.budget).run()
    except KeyboardInterrupt:
        study.store.align_with_ranking()
        raise
    study.store.align_with_ranking()
    if len(study.trials) > finished:
        # Which trials a sampler has seen when it draws the next depends on the number of workers.
        jobs = None if study.definition.sampler == "grid" else executor.size
        command, code = design.study.command, repeating_code(design.request, jobs)
        study.store.add_search(
            SearchCall(command, code, before, len(study.store), design.budget.timed)
        )
    return objective, remark


def _have_moved(stored: Dataset, read: Dataset) -> bool:
    """Whether the same rows now have other numbers in their file, as under a new title."""
    old, new = stored.row_numbers, read.row_numbers
    return old is not None and new is not None and not np.array_equal(old, new)
