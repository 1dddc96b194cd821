"""The methods' sentences on the dataset and on how its rows were split."""

from collections.abc import Iterator, Sequence

from pilah.records import Schema, StudyDefinition
from pilah.reports.audit import audit_of
from pilah.reports.contents import ReportContents
from pilah.reports.languages import _, listed, number
from pilah.reports.terms import metric_name
from pilah.reports.wording import quoted_names

_LISTED_CLASSES, _LISTED_COLUMNS = 10, 40


def dataset(report: ReportContents) -> Iterator[str]:
    study, schema = report.study, report.study.schema
    about = {"data": study.data, "rows": report.rows, "labels": quoted_names(schema.labels)}
    if schema.multioutput:
        sizes = _span([len(classes) for classes in schema.label_classes])
        yield _(
            "The dataset {data} held {rows:,} rows, labelled in {labels} with {n} classes each.",
            n=sizes,
            **about,
        )
    elif schema.multilabel:
        yield _(
            "The dataset {data} held {rows:,} rows, with {n} yes-or-no labels that do not exclude "
            "each other.",
            n=len(schema.labels),
            **about,
        )
    else:
        yield _(
            "The dataset {data} held {rows:,} rows, labelled in {labels} with {n} classes.",
            n=len(schema.classes),
            **about,
        )
    yield from _merges(schema)
    yield _counts(study)
    if any(finding.kind == "lexicon" for finding in study.findings):
        yield _(
            "The labels were made by a lexicon, so every score measures agreement with that "
            "lexicon."
        )
    if any(finding.kind == "synthetic" and not finding.doubt for finding in study.findings):
        yield _("Rows that had been synthesised from others were removed first.")
    yield features(schema)
    for column in (column for column in schema.columns if column.without):
        yield _(
            "Because they give the label away, {words} were removed from {name}.",
            words=quoted_names(column.without),
            name=quoted_names([column.name]),
        )


def features(schema: Schema) -> str:
    """The columns that a model may read, by their kind."""
    kinds = []
    for role, one, several in (
        ("text", _("one text column"), _("text columns")),
        ("number", _("one numeric column"), _("numeric columns")),
        ("category", _("one categorical column"), _("categorical columns")),
    ):
        if names := [column.name for column in schema.columns if column.role == role]:
            kind = f"{number(len(names), ',')} {several}" if names[1:] else one
            kinds.append(f"{kind} ({quoted_names(names, _LISTED_COLUMNS)})")
    return _("The features came from {columns}.", columns=listed(kinds))


def splits(report: ReportContents) -> Iterator[str]:
    study, order = report.study, report.study.schema.order
    share = 100 * (1 - report.searched_rows / report.rows)
    # Whole groups, twins and equal dates can keep a split far from the share that was asked for.
    share = 100 * study.holdout if abs(share - 100 * study.holdout) < 1 else round(share, 1)
    if study.holdout and order:
        yield _(
            "The latest {share:.3g}% of the rows by “{order}” was held out before the search.",
            share=share,
            order=order,
        )
    elif study.holdout:
        yield _(
            "A stratified {share:.3g}% of the rows was held out before the search.",
            share=share,
        )
    elif study.fingerprints.get("test"):
        yield _("A separate file served as the test set.")
    about = {"metric": metric_name(study.metric), "scheme": _scheme(study), "seed": study.seed}
    if study.holdout:
        yield _(
            "On the other {n:,} rows, candidates were compared by {metric} {scheme} (seed {seed}).",
            n=report.searched_rows,
            **about,
        )
    else:
        yield _("Candidates were compared by {metric} {scheme} (seed {seed}).", **about)
    if any(trial.partial for trial in report.trials):
        yield _(
            "All candidates had the same splits, or for a fine-tuned encoder the first of them."
        )
    else:
        yield _("All candidates had the same splits.")
    yield from _kept_together(study)
    yield _(
        "Every fitted step, including any vocabulary, scaling, selection or resampling, saw "
        "training rows only."
    )


def _merges(schema: Schema) -> Iterator[str]:
    merges = (merge for own in schema.label_merges or [schema.merges] for merge in own)
    for new, old in dict.fromkeys(merges):
        if old[1:]:
            yield _(
                "The original classes {old} were merged into “{new}”.",
                old=quoted_names(old, len(old)),
                new=new,
            )
        else:
            yield _("The original class “{old}” was counted as “{new}”.", old=old[0], new=new)


def _counts(study: StudyDefinition) -> str:
    if study.schema.multioutput or len(study.counts) > _LISTED_CLASSES:
        span = _span(list(study.counts.values()))
        if study.schema.multilabel:
            return _("Each label applied to {n} rows.", n=span)
        return _("Each class had {n} rows.", n=span)
    sizes = listed([_("“{name}” (n = {n:,})", name=name, n=n) for name, n in study.counts.items()])
    if study.schema.multilabel:
        return _("The labels were {sizes}.", sizes=sizes)
    return _("The classes were {sizes}.", sizes=sizes)


def _span(counts: Sequence[int]) -> str:
    low, high = number(min(counts), ","), number(max(counts), ",")
    return low if low == high else _("{low} to {high}", low=low, high=high)


def _scheme(study: StudyDefinition) -> str:
    order, folds, repeats = study.schema.order, study.folds, study.repeats
    if order and folds > 1:
        return _(
            "under {k}-fold forward-chaining validation, in which each fold was scored on later "
            "rows, by “{order}”, than it was trained on",
            k=folds,
            order=order,
        )
    if order:
        return _("on one 80:20 split into earlier and later rows by “{order}”", order=order)
    if folds > 1 and repeats > 1:
        return _(
            "under stratified {k}-fold cross-validation, repeated {n} times", k=folds, n=repeats
        )
    if folds > 1:
        return _("under stratified {k}-fold cross-validation", k=folds)
    if repeats > 1:
        return _("on {n} stratified 80:20 splits", n=repeats)
    return _("on one stratified 80:20 split")


def _kept_together(study: StudyDefinition) -> Iterator[str]:
    schema, twinned = study.schema, study.split == "grouped" and not study.schema.by_row
    kinds = [audit_of(study).twins] if twinned else []
    if schema.group:
        kinds.append(_("Rows with the same “{group}”", group=schema.group))
    for rows in kinds:
        if schema.order:
            yield _(
                "{rows} were left out of a split's scoring if one of them was among its training "
                "rows.",
                rows=rows,
            )
        else:
            yield _("{rows} were kept on one side of every split.", rows=rows)
    if not twinned:
        yield _("Duplicate rows could fall on both sides of a split.")
