"""The telling words and columns of any trial of a study."""

from dataclasses import dataclass

from pilah.errors import PilahError
from pilah.inspection.importances import FeatureImportance
from pilah.inspection.importances.columns import column_importances
from pilah.inspection.importances.words import word_importances
from pilah.inspection.probing import columns_read
from pilah.records import Trial
from pilah.search.held_out import can_refit, held_out_parts
from pilah.search.study import Study


@dataclass(frozen=True)
class TrialImportances:
    """What a trial leans on. A list is empty if nothing passed its test, and None if not tried."""

    trial: Trial
    """The one that was measured, which is another than was asked for if that is fine-tuned."""
    rows: int = 0
    """The held-out rows from which samples were drawn. Zero if nothing could be measured."""
    words: list[FeatureImportance] | None = None
    columns: list[FeatureImportance] | None = None
    failure: str | None = None
    """The error, if the trial could not be fitted again or failed on the varied rows."""

    @property
    def shown(self) -> bool:
        """Whether there is anything to say. A model of one number or category has no lists."""
        return not self.rows or self.words is not None or self.columns is not None

    @property
    def by_column(self) -> dict[str, float]:
        """Each telling column's largest importance for any class."""
        effects = [effect for one in self.columns or () for effect in one.effects]
        effects.sort(key=lambda effect: effect.value)
        return {name: effect.value for effect in effects for name in effect.names}


def trial_importances(study: Study, trial: Trial) -> TrialImportances:
    """Measure a complete trial on held-out rows. It is fitted again in memory, and not stored.

    A fine-tuned encoder has no held-out rows but a test file's. Without one, the best trial that
    has no such encoder is measured in its place.
    """
    try:
        return _measured(study, trial)
    except PilahError as error:
        return TrialImportances(trial, failure=str(error))
    except Exception as error:  # A user's own estimator may raise anything on a shuffled row.
        if not study.definition.schema.layout:
            raise
        return TrialImportances(trial, failure=f"{type(error).__name__}: {error}")


def _measured(study: Study, trial: Trial) -> TrialImportances:
    if not (parts := held_out_parts(study, trial)):
        trial = next((other for other in study.complete() if can_refit(study, other)), trial)
        parts = held_out_parts(study, trial)
    if not parts:
        return TrialImportances(trial)
    model, dataset = parts[0].model, study.dataset
    several = columns_read(model, "number", "category", "text")[1:]
    return TrialImportances(
        trial,
        sum(len(part.rows) for part in parts),
        word_importances(parts, dataset) if columns_read(model, "text") else None,
        column_importances(parts, dataset) if several else None,
    )
