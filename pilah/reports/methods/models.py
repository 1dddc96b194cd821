"""The methods' paragraphs on the model that a report explains, and on each of its members."""

import re
from collections.abc import Iterator

from pilah.records import Setting, Trial
from pilah.reports.contents import ReportContents
from pilah.reports.languages import _, listed, number
from pilah.reports.methods.pipelines import classifiers, own_pipeline, steps
from pilah.reports.tables.settings import settings_of
from pilah.reports.terms import metric_name
from pilah.spaces.components import HEADS
from pilah.spaces.own.shapes import steps_of
from pilah.spaces.steps import Step

_CHOSEN_FOR_IT: dict[str, dict[str, Setting]] = {
    "standard-scaler": {"scaler": "standard"},
    "min-max-scaler": {"scaler": "minmax"},
    "one-hot-encoder": {"encoding": "onehot"},
}
"""What a setting of `auto` turned out to be, by the step that a candidate has."""


def explained_model(report: ReportContents) -> Iterator[list[str]]:
    """A paragraph on the model and, if it is an ensemble, one on each member."""
    trial, first = report.trial, report.members[0][0]
    what = _classifier(report, first)
    if report.members[1:]:
        what = _("an ensemble of {n} models", n=len(report.members))
    if report.is_winner:
        opening = _("The selected model used {model}.", model=what)
    else:
        opening = _(
            "The model reported here is trial {n}, which validation did not select; it selected "
            "trial {winner}. It used {model}.",
            n=trial.number,
            winner=report.winner.number,
            model=what,
        )
    if not report.members[1:]:
        yield [opening, *_pipeline(report, first), *_head(report)]
        return
    yield [opening, *_head(report)]
    said: dict[str, int] = {}
    for place, (member, weight) in enumerate(report.members, 1):
        opening = _(
            "Member {n} (weight {weight:.0%}; validation {metric} {score:.3f} alone) used {model}.",
            n=place,
            weight=weight,
            metric=metric_name(report.study.metric),
            score=member.score,
            model=_classifier(report, member),
        )
        sentences = list(_pipeline(report, member))
        alike = said.setdefault(" ".join(sentences), place)
        if alike < place and sentences:
            sentences = [_("Its other steps were those of member {n}.", n=alike)]
        yield [opening, *sentences]


def head_name(head: str) -> str:
    """What a way of combining finished trials is called."""
    return {
        "temperature": _("tuned decision thresholds"),
        "pool": _("logarithmic pooling"),
        "blend": "blending",
        "stack": "stacking",
        "genetic": _("fusion with weights from a genetic algorithm"),
    }[head]


def _classifier(report: ReportContents, trial: Trial) -> str:
    """A user's whole pipeline is given as it was built, with its unsearched settings too."""
    if "estimator" in trial.settings:
        for step in report.steps[trial.number]:
            if step.own and (parts := list(steps_of(step.own.estimator))):
                return own_pipeline([_own_step(part) for part in parts])
    return classifiers([trial])


def _own_step(estimator: object) -> str:
    """As scikit-learn prints it, but without the addresses of functions."""
    printed = re.sub(r"<(?:function )?([\w.<>]+)(?: object)? at 0x\w+>", r"\1", repr(estimator))
    return " ".join(printed.split()).removesuffix("()")


def _pipeline(report: ReportContents, trial: Trial) -> Iterator[str]:
    if "estimator" in trial.settings:
        if sample := trial.settings.get("sample"):
            yield from steps(
                [{"classifier": "", "fields": "all", "sample": sample}], report.study.schema
            )
        return
    settings, built = dict(settings_of(trial)), report.steps[trial.number]
    for step in built:
        settings |= _CHOSEN_FOR_IT.get(step.maker, {})
    yield from steps([settings], report.study.schema)
    if any(step.maker == "imputer" for step in built):
        yield _("Any missing number was replaced by the training mean, and marked by an indicator.")
    yield from _own_lists(built)
    if trial.epochs:
        yield from _fine_tuning(trial)


def _own_lists(built: list[Step]) -> Iterator[str]:
    prepared = (step.settings["preparation"] for step in built if step.maker == "text-preparer")
    if (preparation := next(prepared, None)) is None:
        return
    lists = preparation.lists
    sizes = {
        _("slang words"): len(lists.slang),
        _("stop words"): len(lists.stop_words),
        _("protected words"): len(lists.protected),
    }
    if own := [f"{kind} ({number(size, ',')})" for kind, size in sizes.items() if size]:
        yield _("The preprocessing also used the study's own {lists}.", lists=listed(own))


def _fine_tuning(trial: Trial) -> Iterator[str]:
    yield _(
        "The encoder was fine-tuned with Adam for {epochs:.3g} epochs, and its word embeddings "
        "were frozen.",
        epochs=trial.epochs,
    )
    if trial.averaged > 1:
        yield _(
            "This was done {n} times, with the rows in different orders, and the weights were "
            "averaged.",
            n=trial.averaged,
        )
    if trial.partial:
        yield _(
            "Because of its cost, it was validated on only {n} of the splits, and so was any "
            "ensemble that held it.",
            n=len(trial.fold_scores),
        )
    yield _(
        "It was not fitted afresh for the holdout or for all rows, but trained further on each set "
        "of rows once that set had been scored."
    )


def _head(report: ReportContents) -> Iterator[str]:
    """How the members' predictions are combined and turned into answers."""
    trial, schema = report.trial, report.study.schema
    if schema.labels[1:] and all(
        m.params.get("classifier") != "aspects" and not m.epochs for m, _weight in report.members
    ):
        yield _("Each label had a classifier of its own.")
    yield _("Probabilities were calibrated by temperature scaling.")
    if not trial.members:
        return
    head = str(trial.params["head"])
    settings = {key: one.default for key, one in HEADS[head].hyperparameters.items()}
    settings |= {key.partition(".")[2]: value for key, value in trial.params.items()}
    if len(trial.members) > 1:
        yield _combination(head, settings, metric_name(report.study.metric))
    if len(report.members) < len(trial.members):
        yield _(
            "Of {n} candidate members, {kept} got a weight.",
            n=len(trial.members),
            kept=len(report.members),
        )
    if report.members[2:] and any(member.partial for member, _weight in report.members):
        yield _(
            "That applies to the members other than the fine-tuned encoder, which was then pooled "
            "with their combination."
        )
    if trial.params.get("shared_head"):
        yield _("One combination was fitted for all labels.")
    if settings["thresholds"] == "prior":
        yield _(
            "Before the likeliest class was chosen, each probability was divided by a tuned power "
            "of its class's share."
        )
    elif settings["thresholds"] == "classes":
        yield _("The classes' decision thresholds were tuned for the metric and any floors.")
    if schema.order:
        yield _(
            "This last stage was fitted on out-of-fold predictions, and scored on each fold after "
            "fitting on earlier rows only."
        )
    else:
        yield _(
            "This last stage was fitted on out-of-fold predictions, and scored by cross-fitting on "
            "rows that it had not seen."
        )


def _combination(head: str, settings: dict[str, Setting], metric: str) -> str:
    if head == "stack":
        return _(
            "The members were stacked, with a logistic regression (C = {C:g}) on their "
            "log-probabilities as the meta-learner.",
            **settings,
        )
    if head == "genetic":
        return _(
            "The members' log-probabilities were summed with weights that a genetic algorithm "
            "chose to maximise {metric}. It had {population} individuals, {generations} "
            "generations, tournaments of three, one elite, blend crossover (probability "
            "{crossover:g}; α = {alpha:g}) and Gaussian mutation (probability {mutation:g}; σ = "
            "{sigma:g}).",
            metric=metric,
            **settings,
        )
    pooled = _(
        "The members' log-probabilities were summed with non-negative weights and a bias for each "
        "class, fitted by maximum likelihood (logarithmic pooling)."
    )
    if head == "pool":
        return pooled
    return (
        pooled
        + " "
        + _(
            "The sum was then corrected by a stacked logistic regression with an L2 penalty of "
            "{penalty:g} (blending).",
            **settings,
        )
    )
