"""Running a designed study's trials. This needs no MLflow, and no disk if storage is in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from pilah.errors import InputError
from pilah.execution.executor import Executor
from pilah.execution.scheduler import Scheduler
from pilah.migration.studies import earlier_name, with_fingerprints
from pilah.records import Listener
from pilah.search.loop import SearchLoop
from pilah.search.objective import Objective
from pilah.search.storage.studies import Storage, check_name
from pilah.search.study import Study
from pilah.text.stems.sastrawi import check_sastrawi
from pilah.workflows.search.design import Design, check_same, keeps_twins_apart


@contextmanager
def open_study(
    design: Design, storage: Storage, listeners: Sequence[Listener] = ()
) -> Iterator[Study]:
    """Create the study, or open it to continue. No other search can have it meanwhile."""
    asked, inputs = design.study, design.inputs
    check_name(asked.name)
    if asked.schema.names("text") and asked.schema.language != "en":
        check_sastrawi()  # Otherwise every trial that stems would fail by itself.
    name = (design.records.name is None and earlier_name(storage, design)) or asked.name
    with storage.locked(name):
        store = storage.find(name) or storage.create(asked)
        artifacts = storage.artifacts(store.definition, writable=True)
        stored = artifacts.inputs()
        check_same(with_fingerprints(store.definition, stored or inputs), asked)
        if stored is None:
            artifacts.save_inputs(inputs)
        elif keeps_twins_apart(stored, design):
            inputs = replace(inputs, splits=stored.splits, test=stored.test)
        else:
            raise InputError(
                f"The study {name} cannot continue: copies, or visits of one person, lie on both "
                "sides of its holdout, which flatters its score. Choose another --name."
            )
        for listener in listeners:
            listener.study_opened(store.definition, tuple(store.trials.values()))
        yield Study(store, artifacts, inputs, listeners)


def optimize(study: Study, design: Design, executor: Executor) -> tuple[Objective, str | None]:
    """Run trials until the design's budget ends. Gives the objective, and any remark on the end."""
    objective = Objective(study, Scheduler(executor, design.fold_seconds, design.budget.clock))
    return objective, SearchLoop(objective, design.space, design.candidates, design.budget).run()
