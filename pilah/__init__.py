"""Search for the classifier that suits a labelled file, and track every trial in MLflow.

Each name below is imported when it is first used, so `import pilah` loads nothing heavy.
"""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from pilah.cells.frames import Rows as Rows
    from pilah.datasets.files.sources import Source as Source
    from pilah.datasets.files.sources import Sources as Sources
    from pilah.displayed import Listing as Listing
    from pilah.errors import InputError as InputError
    from pilah.errors import PilahError as PilahError
    from pilah.models.model import Model as Model
    from pilah.records import Dataset as Dataset
    from pilah.records import Finding as Finding
    from pilah.records import HoldoutResult as HoldoutResult
    from pilah.records import Interval as Interval
    from pilah.records import Listener as Listener
    from pilah.records import Schema as Schema
    from pilah.records import StudyDefinition as StudyDefinition
    from pilah.records import Trial as Trial
    from pilah.records import Version as Version
    from pilah.records import Yardstick as Yardstick
    from pilah.reports.tables.differences import Difference as Difference
    from pilah.reports.tables.holdout import HoldoutScore as HoldoutScore
    from pilah.reports.tables.holdout import PairedTest as PairedTest
    from pilah.spaces.own.dicts import Params as Params
    from pilah.text.settings import Preparation as Preparation
    from pilah.workflows.comparison import Comparison as Comparison
    from pilah.workflows.comparison import compare as compare
    from pilah.workflows.deletion import Deletion as Deletion
    from pilah.workflows.deletion import delete as delete
    from pilah.workflows.estimator import AutoClassifier as AutoClassifier
    from pilah.workflows.explanation.entry import explain as explain
    from pilah.workflows.explanation.model import ModelDescription as ModelDescription
    from pilah.workflows.explanation.rows import ExplainedRows as ExplainedRows
    from pilah.workflows.inspection import Inspection as Inspection
    from pilah.workflows.inspection import inspect as inspect
    from pilah.workflows.labelling import LabellingResult as LabellingResult
    from pilah.workflows.labelling import LabellingSummary as LabellingSummary
    from pilah.workflows.labelling import label as label
    from pilah.workflows.registry.promotion import Promotion as Promotion
    from pilah.workflows.registry.promotion import promote as promote
    from pilah.workflows.registry.versions import Rollback as Rollback
    from pilah.workflows.registry.versions import VersionSummary as VersionSummary
    from pilah.workflows.registry.versions import rollback as rollback
    from pilah.workflows.registry.versions import versions as versions
    from pilah.workflows.reporting import Report as Report
    from pilah.workflows.reporting import report as report
    from pilah.workflows.reviewing import Review as Review
    from pilah.workflows.reviewing import review as review
    from pilah.workflows.search.conduct import SearchResult as SearchResult
    from pilah.workflows.search.launch import search as search
    from pilah.workflows.studies import StudySummary as StudySummary
    from pilah.workflows.studies import register as register
    from pilah.workflows.studies import studies as studies
    from pilah.workflows.studies import trials as trials
    from pilah.workflows.ui import Leaderboard as Leaderboard
    from pilah.workflows.ui import ui as ui
    from pilah.workflows.use.exporting import Export as Export
    from pilah.workflows.use.exporting import export as export
    from pilah.workflows.use.prediction import load_model as load_model
    from pilah.workflows.use.prediction import predict as predict
    from pilah.workflows.use.references import ModelReference as ModelReference
    from pilah.workflows.use.scoring import Evaluation as Evaluation
    from pilah.workflows.use.scoring import evaluate as evaluate

_NAMES = {
    "cells.frames": ("Rows",),
    "datasets.files.sources": ("Source", "Sources"),
    "displayed": ("Listing",),
    "errors": ("InputError", "PilahError"),
    "models.model": ("Model",),
    "records": (
        "Dataset",
        "Finding",
        "HoldoutResult",
        "Interval",
        "Listener",
        "Schema",
        "StudyDefinition",
        "Trial",
        "Version",
        "Yardstick",
    ),
    "reports.tables.differences": ("Difference",),
    "reports.tables.holdout": ("HoldoutScore", "PairedTest"),
    "spaces.own.dicts": ("Params",),
    "text.settings": ("Preparation",),
    "workflows.comparison": ("Comparison", "compare"),
    "workflows.deletion": ("Deletion", "delete"),
    "workflows.estimator": ("AutoClassifier",),
    "workflows.explanation.entry": ("explain",),
    "workflows.explanation.model": ("ModelDescription",),
    "workflows.explanation.rows": ("ExplainedRows",),
    "workflows.inspection": ("Inspection", "inspect"),
    "workflows.labelling": ("LabellingResult", "LabellingSummary", "label"),
    "workflows.registry.promotion": ("Promotion", "promote"),
    "workflows.registry.versions": ("Rollback", "VersionSummary", "rollback", "versions"),
    "workflows.reporting": ("Report", "report"),
    "workflows.reviewing": ("Review", "review"),
    "workflows.search.conduct": ("SearchResult",),
    "workflows.search.launch": ("search",),
    "workflows.studies": ("StudySummary", "register", "studies", "trials"),
    "workflows.ui": ("Leaderboard", "ui"),
    "workflows.use.exporting": ("Export", "export"),
    "workflows.use.prediction": ("load_model", "predict"),
    "workflows.use.references": ("ModelReference",),
    "workflows.use.scoring": ("Evaluation", "evaluate"),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

# `pilah.search` is both a subpackage and a function. Python binds a subpackage's name here when it
# is first imported, which would hide the function from then on. So import it now (it is empty) and
# drop that binding. The copy of pilah inside a saved model has no such subpackage.
with suppress(ImportError):
    import_module("pilah.search")
    globals().pop("search", None)

if not TYPE_CHECKING:
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'pilah' has no attribute {name!r}")
        return getattr(import_module(f"pilah.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(_MODULE_OF)
