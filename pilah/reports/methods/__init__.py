"""The methods of a study as prose that can be pasted into a paper, in the report's language."""

from dataclasses import dataclass

from pilah.reports.contents import ReportContents
from pilah.reports.methods import data, models, results, search
from pilah.reports.methods.reproduction import ReproductionStep, reproduction


@dataclass(frozen=True)
class Methods:
    """The methods section, and those of its sentences that other sections repeat."""

    paragraphs: list[str]
    reproduction: list[ReproductionStep]
    features: str
    """Which columns a model may read."""
    averages: str
    """How several labels are averaged. Like the next two, it is empty if it does not apply."""
    absent: str
    """Which classes the scored rows lack."""
    looks: str
    """Which other trials have been scored on the holdout."""
    against: str
    """What the space costs against another one. It is empty unless that was searched too."""


def methods_of(report: ReportContents) -> Methods:
    paragraphs = [
        data.dataset(report),
        data.splits(report),
        search.searched(report),
        *models.explained_model(report),
        results.results(report),
    ]
    return Methods(
        [" ".join(filter(None, sentences)) for sentences in paragraphs],
        reproduction(report),
        data.features(report.study.schema),
        results.averages(report),
        results.absent(report),
        results.looks(report),
        results.against(report),
    )
