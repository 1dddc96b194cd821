"""The methods' sentences on the scores, and on what a reader must know to judge them."""

from collections.abc import Iterator

from pilah.evaluation.bounds import bound_named, spelled_score
from pilah.reports.contents import ReportContents
from pilah.reports.floors import FloorResult, judged_where
from pilah.reports.languages import _, listed, with_marks
from pilah.reports.languages.stored import retold
from pilah.reports.terms import baseline_name, metric_name
from pilah.reports.wording import quoted_names

_LISTED_TRIALS = 10


def results(report: ReportContents) -> Iterator[str]:
    trial, verdict = report.trial, report.verdict
    yield from (_floor(floor, report) for floor in report.floors)
    if verdict.withheld:
        yield _("No score is reported, because none on these rows can be trusted.")
        yield retold(verdict.withheld, "finding")
        return
    model = _("the ensemble") if report.members[1:] else _("the model")
    about = {"model": model, "metric": metric_name(report.study.metric), "score": trial.score}
    if trial.fold_scores[1:]:
        yield _(
            "In validation, the {metric} of {model} was {score:.3f} ± {std:.3f} (mean ± standard "
            "deviation over {n} splits).",
            std=trial.std,
            n=len(trial.fold_scores),
            **about,
        )
    else:
        yield _("In validation, the {metric} of {model} was {score:.3f}.", **about)
    yield against(report)
    baseline = {"baseline": verdict.baseline, "guessing": baseline_name(report.study.schema)}
    if held := verdict.holdout:
        rows = _("the {n:,} held-out rows", n=verdict.rows)
        if verdict.source == "test":
            rows = _("the {n:,} rows of the test file", n=verdict.rows)
        yield _(
            "The model was then fitted on all the searched rows. On {rows} it scored {score:.3f} "
            "(95% interval {low:.3f} to {high:.3f}), against {baseline:.3f} for {guessing}.",
            rows=rows,
            score=held.score,
            low=held.low,
            high=held.high,
            **baseline,
        )
        yield _("The interval is Agresti and Coull's, with a jackknife standard error.")
        if verdict.source == "holdout":
            yield _(
                "It is widened to cover the model that is saved for use, which is fitted again on "
                "all rows, the held-out ones included."
            )
    else:
        yield _("For {guessing}, the score was {baseline:.3f}.", **baseline)
        if report.is_winner and report.trials[1:]:
            yield _(
                "The same rows selected the model and scored it, so this estimate is optimistic."
            )
    yield from (averages(report), absent(report), looks(report))
    if held and not (report.looks or report.after_another_look):
        yield _("The held-out rows took no part in choosing the model or its settings.")


def against(report: ReportContents) -> str:
    """What keeping to the study's space costs against another, and just what was compared."""
    if (found := report.against) is None:
        return ""
    compared = _(
        "The {space} space was searched on the same folds. Its best trial (of {n:,} completed) had "
        "a validation {metric} of {score:.3f}, against this model's {own:.3f}: a difference of "
        "{cost:+.3f} (95% interval {low:+.3f} to {high:+.3f}).",
        space=found.space,
        n=found.trials,
        metric=metric_name(report.study.metric),
        score=found.score,
        own=found.own_score,
        cost=found.cost.score,
        low=found.cost.low,
        high=found.cost.high,
    )
    if not found.shortfall:
        return compared
    shortfall = retold(found.shortfall, "shortfall+")
    return f"{compared} {_('Of that trial: {shortfall}.', shortfall=shortfall)}"


def averages(report: ReportContents) -> str:
    """How the scores of several labels become one."""
    if report.study.schema.multilabel:
        return _(
            "Macro averages are taken over the labels, and accuracy is the share of rows with "
            "every label right."
        )
    if report.scores.shared:
        return _(
            "Averages of precision, recall and F1 are taken over the answers for all labels "
            "together, with classes of the same name counted as one, and accuracy is the share of "
            "rows with every label right."
        )
    if report.study.schema.multioutput:
        return _(
            "Averages of precision, recall and F1 are taken over the answers for all labels "
            "together, and accuracy is the share of rows with every label right."
        )
    return ""


def absent(report: ReportContents) -> str:
    """Which classes the scored rows lack or add, and so what a macro average is taken over."""
    scores, sentences = report.scores, []
    if scores.absent:
        sentences.append(
            _("None of the scored rows has {names}.", names=quoted_names(scores.absent))
        )
    if new := [one.name for one in scores.classes if one.name not in report.study.counts]:
        sentences.append(_("Only the test file has {names}.", names=quoted_names(new)))
    if sentences and report.study.schema.multilabel:
        sentences.append(_("Such a label counts as zero in macro averages."))
    elif sentences:
        sentences.append(
            _(
                "Macro averages of precision, recall and F1 are over the {n} classes that occur in "
                "those rows or in their predictions.",
                n=scores.averaged,
            )
        )
    return " ".join(sentences)


def looks(report: ReportContents) -> str:
    """Which other trials have been scored on the holdout, and if that could sway the choice."""
    if report.after_another_look and not report.chosen_after_look:
        return _(
            "Trials of another study had been scored on some or all of the held-out rows before "
            "this model was selected, so those scores may have guided the choice."
        )
    if not (numbers := report.looked_at) and not report.chosen_after_look:
        return ""
    if len(numbers) > _LISTED_TRIALS or not numbers:
        which = _("other trials") if not numbers else _("{n:,} other trials", n=len(numbers))
    elif numbers[1:]:
        which = _("trials {numbers}", numbers=listed(list(map(str, numbers))))
    else:
        which = _("trial {n}", n=numbers[0])
    if report.chosen_after_look:
        return _(
            "The holdout was used to score {trials} before the search went on and selected its "
            "present model, so they may have guided that choice.",
            trials=which,
        )
    return _(
        "After validation had selected the model, the holdout was used to score {trials} too. That "
        "did not change the choice.",
        trials=which,
    )


def _floor(floor: FloorResult, report: ReportContents) -> str:
    """A `--require` in words, and whether it was met."""
    if bound := bound_named(floor.floor):
        about = {"n": bound.value, "unit": metric_name(bound.name)}
        if ">=" in floor.floor:
            required = _("at least {n:,.12g} {unit}", **about)
        else:
            required = _("at most {n:,.12g} {unit}", **about)
        name = _("The bound of {required}", required=required)
        where = _("by the saved model")
    else:
        metric, _sign, least = floor.floor.rpartition(">=")
        name = _(
            "The floor of {least:g} on {metric}", least=float(least), metric=metric_name(metric)
        )
        where = judged_where(report.verdict)
    if floor.score is None:
        return _("{floor} was not measured.", floor=name)
    told = {
        "floor": name,
        "where": where,
        "score": with_marks(spelled_score(floor.floor, floor.score)),
    }
    if floor.met:
        return _("{floor} was met {where}, with {score}.", **told)
    return _("{floor} was missed {where}, with {score}.", **told)
