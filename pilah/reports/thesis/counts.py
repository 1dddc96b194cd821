"""The rows of each class in each part of a study."""

from pilah.records import Array, Trial
from pilah.reports.languages import _
from pilah.reports.languages.stored import retold
from pilah.reports.tables.sheet import Sheet
from pilah.reports.wording import capitalised
from pilah.search.study import Study


def class_counts_sheet(study: Study, resampled: Trial | None) -> Sheet:
    """Counts in the whole file, on each side of the holdout, and around a trial's resampling."""
    dataset, schema, split = study.dataset, study.definition.schema, study.splits.holdout

    def counts_in(rows: Array) -> dict[str, int]:
        sizes = schema.has_outcomes(dataset.targets[rows]).sum(axis=0)
        return dict(zip(schema.outcomes, sizes.tolist(), strict=True))

    every = dataset.counts
    columns = {_("all rows"): every}
    caption = [_("Rows with each label.") if schema.multilabel else _("Rows in each class.")]
    if len(split.train) < len(dataset):
        searched, held = counts_in(split.train), counts_in(split.valid)
        columns |= {_("searched"): searched, _("holdout"): held}
        caption.append(_("The searched rows trained and validated every trial."))
        if any((rest := {n: every[n] - searched[n] - held[n] for n in every}).values()):
            columns[_("set aside")] = rest
            caption.append(
                _("Rows were set aside where a searched row is their twin or of their group.")
            )
    if study.test is not None:
        columns[_("test file")] = study.test.counts
    if resampled is not None:
        keys = {n: f"{n}={schema.classes[1]}" if schema.multilabel else n for n in every}
        for side, title in enumerate((_("before resampling"), _("after resampling"))):
            columns[title] = {n: resampled.resampled.get(keys[n], (0, 0))[side] for n in every}
        caption.append(
            _(
                "Resampling is shown for the training rows of the first fold of trial {number} "
                "({name}).",
                number=resampled.number,
                name=retold(resampled.name, "trial"),
            )
        )

    names = dict.fromkeys(name for counts in columns.values() for name in counts)
    rows: list[tuple[str | int, ...]] = [
        (name, *(counts.get(name, 0) for counts in columns.values())) for name in names
    ]
    if len(schema.labels) == 1:
        rows.append((_("Total"), *(sum(counts.values()) for counts in columns.values())))
    headers = (_("Label") if schema.multilabel else _("Class"), *map(capitalised, columns))
    return Sheet(headers, tuple(rows), " ".join(caption), frozenset(range(1, len(headers))))
