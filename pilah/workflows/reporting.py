"""Writing a study's report, and attaching it to the study's run."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from threadpoolctl import threadpool_limits

from pilah.datasets.audit.findings import withheld_because
from pilah.datasets.files.writing import write_file
from pilah.displayed import Displayed
from pilah.errors import InputError, PilahError, unknown
from pilah.records import Trial
from pilah.reports.contents import gather
from pilah.reports.languages import LANGUAGES, in_language
from pilah.reports.page import page, plots_of
from pilah.reports.sheets import sheets_of
from pilah.reports.tables.export import check_sheet_path, files_for, write_named
from pilah.reports.thesis.texts import check_examples
from pilah.search.final_fit import fit_final
from pilah.search.objective import Objective
from pilah.search.storage.artifacts import JudgedTrial
from pilah.search.storage.studies import Storage
from pilah.search.study import Study
from pilah.tracking.runs.sync import log_report
from pilah.workflows.looks import look_at_holdout
from pilah.workflows.outputs import check_output
from pilah.workflows.registry.looked_rows import chosen_after_look

_PLOT_FORMATS = ("png", "pdf", "svg")


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    """The result of `report`: where the page, its plots and its tables were written."""

    study: str
    path: Path
    plots: tuple[Path, ...]
    logged: bool
    """Whether the study's MLflow run holds the page too."""
    warnings: tuple[str, ...]
    trial: int | None = None
    """The trial that the page explains."""
    tables: tuple[Path, ...] = ()


def report(
    study: str,
    *,
    trial: int | None = None,
    in_: Literal["en", "id"] = "en",
    output: str | os.PathLike[str] | None = None,
    plots: str | os.PathLike[str] | None = None,
    plot_format: Literal["png", "pdf", "svg"] = "png",
    tables: str | os.PathLike[str] | None = None,
    examples: str | int | Sequence[int] = (),
    storage: str | None = None,
) -> Report:
    """Explain a study and its winner in one HTML page that needs no network, and log it to MLflow.

    Parameters
    ----------
    study : str
        A name from `pilah.studies()`.
    trial : int
        Explain this complete trial in place of the winner. The study records that its holdout
        scores were looked at. The winner, its report and its final fit stay as they are.
    in_ : "en" or "id"
        The language of the page and its plots, English or Indonesian. The flag is `--in`.
    output : path
        The page. Default: STUDY-report.html, or STUDY-trial-N-report.html for another trial.
    plots : path
        A folder in which to save each plot too, for print.
    plot_format : "png" or "pdf" or "svg"
        For `plots`. PNG is at 300 dpi.
    tables : path
        Save every table too, in one .xlsx, .md or .tex file. For .csv or .tsv, each table gets a
        file of its own, as in results-class_counts.csv.
    examples : list of int
        The rows whose texts are followed through preprocessing, by their numbers in the file or
        their positions in a DataFrame. The first one's term weights are worked out.
    storage : str
        The Optuna database that holds the study.

    Returns
    -------
    Report
        The page's `path` and those of the `plots` and `tables`. A notebook displays the page
        itself. If MLflow cannot be reached, the files are still written, and `warnings` says so.

    Examples
    --------
    >>> pilah.report("forum").path.name
    'forum-report.html'
    """
    if output and Path(output).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write the report to {output}. Give a name that ends in .html.")
    if plot_format not in _PLOT_FORMATS:
        raise unknown("plot format", plot_format, _PLOT_FORMATS)
    if in_ not in LANGUAGES:
        raise unknown("language", in_, LANGUAGES)
    numbers, exported = _row_numbers(examples), Path(tables or "").expanduser()
    if tables is not None:
        check_sheet_path(exported)
    opened = Study.open(study, store := Storage(storage))
    winner = opened.complete()[0]
    explained = winner if trial is None else opened.trial(trial)
    name = "report.html" if explained is winner else f"trial-{explained.number}-report.html"
    check_output(path := Path(output or f"{study}-{name}").expanduser())
    check_examples(opened, explained, numbers)
    judged, warnings = None, list[str]()
    if explained is not winner:
        judged, warnings = _look(opened, explained, store)
    elif (final := opened.final()) and not final.model:  # Its version has lost its files.
        fit_final(Objective(opened), winner)
    # On small matrices more threads only spin, and most of all on a busy machine.
    with in_language(in_), threadpool_limits(1):
        contents = gather(opened, numbers, explained, judged)
        contents = replace(contents, after_another_look=chosen_after_look(opened) is not None)
        html, sheets = page(contents), {} if tables is None else sheets_of(contents)
        table_files = files_for(sheets, exported) if sheets else []
        for file in table_files:
            check_output(file, flag="--tables")
        write_file(html.encode(), path)
        if sheets:
            write_named(sheets, exported)

        saved = []
        if plots is not None:
            for plot in plots_of(contents).values():
                saved.append(Path(plots).expanduser() / f"{plot.name}.{plot_format}")
                write_file(plot.image(plot_format), saved[-1])

    if contents.is_winner and not contents.finished:
        warnings.append(
            "The search has not fitted its winner, so the report has validation scores only. "
            f"To finish it: {opened.definition.command}"
        )
    logged = True
    try:
        log_report(opened.definition, html, name)
    except PilahError as error:
        logged = False
        warnings.append(f"The report is written, but MLflow does not have it. {error}")
    return Report(
        study, path, tuple(saved), logged, tuple(warnings), explained.number, (*table_files,)
    )


def _look(study: Study, trial: Trial, storage: Storage) -> tuple[JudgedTrial | None, list[str]]:
    """The trial's holdout scores, if the study has rows that can judge it, and any warnings."""
    if study.held_out is None or withheld_because(study.test or study.dataset):
        return None, []
    scores = look_at_holdout(study, [trial.number], storage)
    return scores.judged[trial.number], list(scores.warnings)


def _row_numbers(examples: str | int | Sequence[int]) -> list[int]:
    """The numbers in a list, or in a text such as "12,40"."""
    if isinstance(examples, str):
        given = examples.replace(",", " ").split()
    else:
        given = list(map(str, examples)) if isinstance(examples, Iterable) else [str(examples)]
    if wrong := [one for one in given if not one.isdecimal()]:
        raise InputError(f"--examples takes row numbers, such as 12,40, and not {wrong[0]!r}.")
    return list(map(int, given))
