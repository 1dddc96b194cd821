"""What to run for the very trials of a study, and where that cannot be promised."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pilah.errors import quoted
from pilah.records import SearchCall
from pilah.reports.contents import ReportContents
from pilah.reports.languages import _

_TRIALS = re.compile(r"(?<= --trials )\d+")
_STAND_IN = re.compile(r"(?:search|--test|--space) (?:DATAFRAME|DICT|ESTIMATOR)\b")


@dataclass(frozen=True)
class ReproductionStep:
    """A remark, some code, or a remark followed by code."""

    text: str = ""
    code: str = ""


def reproduction(report: ReportContents) -> list[ReproductionStep]:
    return list(_steps(report))


def reached_limit(report: ReportContents) -> bool:
    """Whether the last search may have ended before it ran out of candidates."""
    last = _calls(report)[0][-1]
    asked = _TRIALS.search(last.command)
    return last.timed or not report.finished or bool(asked and int(asked[0]) <= last.after)


def _steps(report: ReportContents) -> Iterator[ReproductionStep]:
    study, (calls, whole) = report.study, _calls(report)
    if calls[1:]:
        yield ReproductionStep(
            _("The study was continued. Run these in order, in a folder that does not hold it yet.")
        )
    yield from (ReproductionStep(code=call.code) for call in calls)
    if not report.is_winner:
        yield ReproductionStep(
            code=f"pilah report {quoted(study.name)} --trial {report.trial.number}"
        )
    doubts = []
    if any(_STAND_IN.search(call.code) for call in calls):
        doubts.append(
            _("The words in capitals stand for objects that were given to pilah.search in Python.")
        )
    if not whole:
        doubts.append(
            _(
                "Some of the study's searches were interrupted or left no record, so a new run may "
                "try other candidates."
            )
        )
    if study.edited_at:
        doubts.append(
            _(
                "The space was edited after {n:,} trials. Only its last version is kept, and the "
                "earlier steps used another.",
                n=study.edited_at,
            )
        )
    if any(call.timed for call in calls):
        doubts.append(
            _(
                "The search had a time limit, so which trials it runs depends on the machine's "
                "speed."
            )
        )
    if doubts:
        exact = _("From the stored study, this gives the very model of this report:")
        code = f"pilah register {quoted(study.name)} --trial {report.trial.number}"
        yield ReproductionStep(" ".join([*doubts, exact]), code)


def _calls(report: ReportContents) -> tuple[list[SearchCall], bool]:
    """The searches to repeat, and whether they account for all the trials.

    A search is recorded when it ends, and earlier releases recorded none. Of the first one, the
    study's own command is known all the same.
    """
    study, calls, total = report.study, list(report.searches), report.trials[-1].number + 1
    if calls and calls[0].command == study.command and not study.edited_at:
        calls[0] = replace(calls[0], before=0)  # The same search may have been resumed.
    if not calls or (calls[0].before and not study.edited_at):
        until, asked = calls[0].before if calls else total, _TRIALS.search(study.command)
        timed = " --time " in study.command or not (asked or study.sampler == "grid")
        ended = min(int(asked[0]), until) if asked and not study.edited_at else until
        first = [SearchCall(study.command, study.command, 0, ended, timed)]
        if ended < until:
            later = _TRIALS.sub(str(until), study.command)
            return [*first, SearchCall(later, later, ended, until, timed), *calls], False
        calls = first + calls
    ends = [0, *(call.after for call in calls)]
    return calls, ends == [*(call.before for call in calls), total]
