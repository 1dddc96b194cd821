"""Search for the classifier that suits a labelled file, and track every trial in MLflow.

Each name below is imported when it is first used, so `import pilah` loads nothing heavy.
"""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from pilah.errors import InputError as InputError
    from pilah.errors import PilahError as PilahError
    from pilah.workflows.comparison import compare as compare
    from pilah.workflows.estimator import AutoClassifier as AutoClassifier
    from pilah.workflows.inspection import inspect as inspect
    from pilah.workflows.labelling import label as label
    from pilah.workflows.registry.promotion import promote as promote
    from pilah.workflows.registry.versions import rollback as rollback
    from pilah.workflows.registry.versions import versions as versions
    from pilah.workflows.reporting import report as report
    from pilah.workflows.search.launch import search as search
    from pilah.workflows.studies import register as register
    from pilah.workflows.studies import studies as studies
    from pilah.workflows.studies import trials as trials
    from pilah.workflows.use.prediction import load_model as load_model
    from pilah.workflows.use.prediction import predict as predict
    from pilah.workflows.use.scoring import evaluate as evaluate

_NAMES = {
    "errors": ("InputError", "PilahError"),
    "workflows.comparison": ("compare",),
    "workflows.estimator": ("AutoClassifier",),
    "workflows.inspection": ("inspect",),
    "workflows.labelling": ("label",),
    "workflows.use.prediction": ("load_model", "predict"),
    "workflows.registry.promotion": ("promote",),
    "workflows.reporting": ("report",),
    "workflows.use.scoring": ("evaluate",),
    "workflows.search.launch": ("search",),
    "workflows.studies": ("register", "studies", "trials"),
    "workflows.registry.versions": ("rollback", "versions"),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}

# `pilah.search` is both a subpackage and a function. Python binds a subpackage's name here when it
# is first imported, which would hide the function from then on. So import it now (it is empty) and
# drop that binding. The copy of pilah inside a saved model has no such subpackage.
with suppress(ImportError):
    import_module("pilah.search")
    globals().pop("search", None)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'pilah' has no attribute {name!r}")
        return getattr(import_module(f"pilah.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(_MODULE_OF)
