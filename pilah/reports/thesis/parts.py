"""Gathering a report's class counts, example texts, word clouds and learning curve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from matplotlib.figure import Figure

from pilah.inspection.diagnosis import MOST_CLASSES
from pilah.inspection.texts.vocabulary import CommonWord, common_words
from pilah.records import Trial
from pilah.reports.plots.clouds import drawable, word_cloud
from pilah.reports.plots.learning import learning_curve
from pilah.reports.tables.sheet import Sheet
from pilah.reports.thesis.counts import class_counts_sheet
from pilah.reports.thesis.learning import ReportedCurve, reported_curve
from pilah.reports.thesis.texts import TextExamples, text_examples
from pilah.reports.wording import distinct
from pilah.search.study import Study


@dataclass(frozen=True)
class ThesisParts:
    """What a report shows of the data and its preparation, and of the worth of more data."""

    counts: Sheet
    examples: TextExamples | None
    clouds: dict[str, tuple[CommonWord, ...]]
    """The words of each class that has any to draw, the largest class first."""
    wordless: tuple[str, ...]
    """The classes that have none."""
    learning: ReportedCurve | None

    def plots(self) -> dict[str, Callable[[], Figure]]:
        """What draws each plot, by name. Clouds are numbered, since a class is no file's name."""
        titled = zip(distinct(list(self.clouds), 40), self.clouds.values(), strict=True)
        draws: dict[str, Callable[[], Figure]] = {
            f"word_cloud_{place}": partial(word_cloud, title, words)
            for place, (title, words) in enumerate(titled, 1)
        }
        if found := self.learning:
            draws["learning_curve"] = partial(learning_curve, found.curve, found.metric)
        return draws


def thesis_parts(
    study: Study, trial: Trial, resampled: Trial | None, examples: Sequence[int] = ()
) -> ThesisParts:
    """The parts for the report on `trial`. `examples` has the numbers of the rows to show."""
    texts, words = text_examples(study, trial, examples), {}
    if study.definition.schema.names("text"):
        found = common_words(study.dataset, study.splits.holdout.train, study.lists, MOST_CLASSES)
        words = {name: drawable(own) for name, own in found.items()}
    return ThesisParts(
        class_counts_sheet(study, resampled),
        texts,
        {name: own for name, own in words.items() if own},
        tuple(name for name, own in words.items() if not own),
        reported_curve(study, trial),
    )
