"""Where studies are kept: their trials in Optuna's storage, and their arrays beside it."""

import sys
import warnings

from pilah.records import STORE

# Optuna imports this for a progress bar that pilah never shows. In a notebook that has no
# ipywidgets, its first import warns.
if "ipykernel" in sys.modules:
    with warnings.catch_warnings(action="ignore"):
        import tqdm.auto  # noqa: F401

STUDIES = STORE / "studies"
SOURCES_FILE = "sources.jsonl"
"""In a study's folder, the paths of the files that it was read from."""
