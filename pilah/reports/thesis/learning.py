"""A trial's learning curve, or that of a quicker model in its place, and what it says in words."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from pilah.errors import InputError
from pilah.inspection.learning.curve import Learner, LearningCurve, learning_curve
from pilah.inspection.learning.plans import CurvePlan, CurvePlanner
from pilah.records import Trial, WordLists
from pilah.reports.languages import _
from pilah.reports.languages.stored import retold
from pilah.reports.tables.sheet import Sheet
from pilah.reports.terms import metric_name
from pilah.reports.wording import capitalised
from pilah.search.objective import Objective
from pilah.search.study import Study
from pilah.spaces.assembly import assemble

_NEAR = 0.1
"""A model that scores less than the trial by over this share of its score is no stand-in."""
_MOST_STAND_INS = 30
_PLAIN_WORDS = {
    "fields": "joined",
    "features": "words",
    "words.ngrams": "1-1",
    "weighting": "tfidf",
    "classifier": "linear-svm",
    "linear-svm.class_weight": "balanced",
}


@dataclass(frozen=True)
class ReportedCurve:
    """The learning curve in the report on a trial."""

    curve: LearningCurve
    metric: str
    name: str
    """The model whose curve it is."""
    trial: int | None
    """That model's trial, if it is one of the study's."""
    stands_in: bool
    """Whether it is another model than the one that the report explains."""
    ordered: bool

    @property
    def verdict(self) -> str:
        """Whether more labels would help, and the evidence."""
        ahead, end = self.curve.forecast, self.curve.points[-1]
        if ahead.outlook == "helps":
            answer = _(
                "More labels would probably help: twice as many should add about {about:.3f} "
                "({least:.3f} to {most:.3f}) to {metric}.",
                about=ahead.about,
                least=ahead.least,
                most=ahead.most,
                metric=self.metric,
            )
        elif ahead.outlook == "little":
            answer = _(
                "More labels of the same kind would probably help little: twice as many are "
                "unlikely to add over {most:.3f} to {metric}.",
                most=max(ahead.most, 0.001),
                metric=self.metric,
            )
        else:
            answer = _(
                "These rows cannot tell whether more labels would help: twice as many might add "
                "nothing to {metric}, or up to {most:.3f}.",
                most=ahead.most,
                metric=self.metric,
            )
        evidence = _(
            "From {start:,} to {end:,} training rows, the score changed by {gain:+.3f} "
            "(paired 95% interval {low:+.3f} to {high:+.3f}).",
            start=ahead.rise.rows,
            end=end.rows,
            gain=ahead.rise.gain.score,
            low=ahead.rise.gain.low,
            high=ahead.rise.gain.high,
        )
        return f"{answer} {evidence}"

    @property
    def caveats(self) -> list[str]:
        """What a reader must know before acting on the verdict."""
        found, curve = [], self.curve
        if self.stands_in:
            model = self.name
            if self.trial is not None:
                model = _("trial {number} ({name})", number=self.trial, name=self.name)
            found.append(
                _(
                    "The explained model cannot be fitted again quickly, so this is the "
                    "curve of {model}, which may gain more or less from new rows.",
                    model=model,
                )
            )
        if curve.points[-1].rows < curve.available:
            found.append(
                _(
                    "It was fitted on only {rows:,} of a fold's {available:,} training rows, so "
                    "let a longer search use the rest before you label more.",
                    rows=curve.points[-1].rows,
                    available=curve.available,
                )
            )
        elif self.ordered:
            found.append(
                _(
                    "Each size keeps the latest rows, so the curve shows what a longer history "
                    "adds. Newer labels may be worth more."
                )
            )
        return found

    def sheet(self) -> Sheet:
        headers = _("Training rows"), self.metric, _("95% low"), _("95% high")
        rows = tuple((p.rows, p.score.score, p.score.low, p.score.high) for p in self.curve.points)
        caption = _("Validation score of {name} by the number of training rows.", name=self.name)
        return Sheet(tuple(map(capitalised, headers)), rows, caption, frozenset(range(4)))


def reported_curve(study: Study, trial: Trial) -> ReportedCurve | None:
    """The curve of the first model that is quick enough. None if none is, or if it cannot be
    fitted on fewer rows."""
    if (option := next(_affordable(study, trial), None)) is None:
        return None
    chosen, learner, plan = option
    definition, metric = study.definition, study.goal.metric
    if chosen is not None:
        stored = Objective(study).predictions(chosen.number, metric.needs_probabilities)
        learner = replace(learner, stored=stored, chosen_from=len(study.complete()))
    curve = learning_curve(learner, plan, study.dataset, study.splits, study.goal, definition.seed)
    if curve is None:
        return None
    name, number = (chosen.name, chosen.number) if chosen else (learner.members[0].name, None)
    ordered = definition.schema.order is not None
    return ReportedCurve(
        curve,
        metric_name(definition.metric),
        retold(name, "trial"),
        number,
        number != trial.number,
        ordered,
    )


def _affordable(study: Study, trial: Trial) -> Iterator[tuple[Trial | None, Learner, CurvePlan]]:
    """The models whose curves are quick, the most like the trial first."""
    schema = study.definition.schema
    planner = CurvePlanner(study.dataset, study.splits, study.definition.folds)
    if trial.members and (learner := _learner(study, trial)):
        plan = planner.for_ensemble(learner.members, str(trial.params.get("head")))
        if plan:
            yield trial, learner, plan

    least = (trial.score or 0) - _NEAR * abs(trial.score or 0)
    trials = {one.number: one for one in (trial, *study.complete())}.values()
    singles = [one for one in trials if not one.members and (one.score or 0) >= least]
    own = trial.members or (trial.number,)
    singles.sort(key=lambda one: one.number not in own)
    for planned in (planner.for_candidate, planner.on_fewer_rows):
        for one in singles[:_MOST_STAND_INS]:
            if (learner := _learner(study, one)) and (plan := planned(learner.members[0])):
                yield one, learner, plan

    if schema.names("text"):
        plain = assemble(_PLAIN_WORDS, schema, WordLists())
        if plan := planner.for_candidate(plain, stored=False):
            yield None, Learner((plain,)), plan


def _learner(study: Study, trial: Trial) -> Learner | None:
    """The trial, ready to fit. None if that takes an encoder, or code that has since changed."""
    weighed = zip(trial.members, trial.weights, strict=True)
    parts = [study.trials[number] for number, weight in weighed if weight] or [trial]
    members, embeddings = [], {}
    for part in parts:
        candidate = None
        with suppress(InputError):  # The user's own code is gone.
            candidate = study.candidate(part.number)
        if not candidate or candidate.fine_tuned:
            return None
        if part.recipe.get("code") not in (None, candidate.recipe.get("code")):
            return None
        for step in (step for step in candidate.classifier.walk() if step.costly):
            if (stored := study.artifacts.precomputed(step.key)) is None:
                return None
            embeddings[step.key] = stored.rows
        members.append(candidate)
    return Learner(tuple(members), trial.params if trial.members else None, None, embeddings)
