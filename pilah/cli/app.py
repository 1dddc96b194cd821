"""The `pilah` command.

Command modules import their workflows inside each function, so that `--help` loads nothing heavy.
"""

import atexit
import gc
import io
import os
import sys

import typer

from pilah.cli import data, explain, label, registry, reports, review, search, studies, use
from pilah.cli.help import HelpCommand, HelpGroup
from pilah.cli.output import note
from pilah.errors import PilahError
from pilah.tracking.stores.settings import mlflow_settings

app = typer.Typer(
    help="Search for the classifier that suits a labelled file, and track every trial in MLflow.",
    cls=HelpGroup,
    rich_markup_mode=None,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for _module in (search, data, label, studies, reports, review, registry, use, explain):
    for _command in _module.commands.registered_commands:
        _command.cls = HelpCommand
    app.add_typer(_module.commands)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Looking for garbage among the libraries' millions of objects costs a second at exit and a
    # quarter of their import time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # After each use, OpenBLAS's idle threads would spin for a tenth of a second on a busy core.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        with mlflow_settings():
            app(prog_name="pilah")
    except PilahError as error:
        note(f"Error: {error}", "red")
        sys.exit(error.exit_status)
