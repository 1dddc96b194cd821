"""Where studies are kept: their trials in Optuna's storage, and their arrays beside it."""

from pilah.records import STORE

STUDIES = STORE / "studies"
SOURCES_FILE = "sources.jsonl"
"""In a study's folder, the paths of the files that it was read from."""
