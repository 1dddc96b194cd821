"""The search loop: ask for candidates, start their trials, and record the results.

It sees only settings, scores and costs. Folds and predictions belong to the objective.
"""

import math
from collections import Counter
from dataclasses import replace

from pilah.errors import PilahError
from pilah.execution.scheduler import COMPILING
from pilah.records import Trial
from pilah.search import pruners
from pilah.search.budget import OUT_OF_TIME, Budget
from pilah.search.ensemble_trials import EnsembleTrials
from pilah.search.fine_tuning import trial as fine_tuning
from pilah.search.objective import KEPT_SCORES, Objective
from pilah.search.running import RunningTrial
from pilah.search.samplers import Sampler
from pilah.search.shares import Shares
from pilah.spaces.candidates import Candidates
from pilah.spaces.space import Space
from pilah.spaces.steps import Candidate

SETTLED = "Stopped early: the score had stopped improving. To go on regardless, give --trials."

_MOST_FAILURES = 25
"""A search gives up if this many sampled trials fail before any completes."""

_TRIAL_SHARE = 0.3
"""The most of a time budget that one trial may take on all workers, outside a grid."""

_COSTLY_SHARE = 0.7
"""The most of the time that is left that embedding the texts may take."""

_MOST_WAITING = 16
"""The most jobs that wait for code to be compiled, before no further trial is started."""

_ENSEMBLE_SHARE = 4
"""Under --trials, at most one trial in this many is an ensemble."""


class SearchLoop:
    """Runs a study's trials until its budget or its space ends.

    Without a time budget a study is reproducible. Trial n is chosen, and its pruning thresholds are
    set, from exactly the trials numbered below n less the number of workers less one, however the
    workers' timing falls.
    """

    def __init__(
        self, objective: Objective, space: Space, candidates: Candidates, budget: Budget
    ) -> None:
        study, scheduler = objective.study, objective.scheduler
        self._objective, self._study, self._scheduler = objective, study, scheduler
        trials = [trial for trial in study.trials.values() if not trial.retired]
        timed_out = [trial for trial in trials if scheduler.allows_longer(trial.reason)]
        # A trial that gets a second chance, or has left the space, does not use up one of --trials.
        uncounted = len(timed_out) + len(study.definition.retired)
        self._budget = budget = replace(budget, trials=budget.trials + uncounted)
        self._sampler = Sampler(candidates, study.definition, budget, Shares(objective, space))
        self._grid = study.definition.sampler == "grid"
        self._ensembles = EnsembleTrials(objective, space, budget)
        self._lag = scheduler.executor.size + 1
        self._running: dict[int, RunningTrial] = {}
        self._observed: dict[int, Trial] = {}
        """The finished trials that the sampler and the pruner have been shown."""
        self._interrupted = {n: candidates.build(p) for n, p in study.store.recover().items()}
        self._retries = [candidates.build(t.settings) for t in timed_out if not t.members]
        for candidate in self._interrupted.values():
            self._sampler.note(candidate)
        self._has_model = any(t.score is not None for t in trials)
        # If everything failed, the user may have mended the cause since, so all is tried again.
        self._forgiven = {
            trial.number
            for trial in trials
            if not self._has_model
            or trial.reason == OUT_OF_TIME
            or trial in timed_out
            or fine_tuning.deserves_retry(study, trial, budget.seconds)
        }
        """The trials that may be tried again, and so do not count against their family."""
        for trial in trials:
            if not (trial.members or trial.number in self._forgiven):
                self._sampler.note(candidates.build(trial.settings))
        self._first_number = len(study.store)
        self._give_up_at = self._first_number + _MOST_FAILURES
        self._unaffordable: set[str] = set()
        """The keys of the costly steps for which there was no time."""
        self._reserve = self._ensembles.reserve()
        """The seconds that are kept for the ensembles and the final fits."""
        self._trial_seconds = budget.seconds * (1 if self._grid else _TRIAL_SHARE)
        self._settled = False
        if self._grid and scheduler.executor.size > 1:
            # Otherwise the workers would wait for the compiler once only such trials are left.
            upcoming = self._sampler.upcoming(budget.trials - len(study.store))
            scheduler.compile(candidate.classifier.compiled for candidate in upcoming)

    def run(self) -> str | None:
        """Search until the budget or the space ends. Returns a remark if it ended before either."""
        most, begun = self._budget.trials, self._first_number
        ensembles = 0 if self._grid else min(self._ensembles.wanted, most // _ENSEMBLE_SHARE)
        self._search(most if most == math.inf else most - ensembles)
        if not self._has_model:
            reasons = Counter(trial.reason for trial in self._study.ranked())
            raise PilahError(
                "No trial completed. Mend the space or the data, or raise --trials. The reasons:"
                + "".join(f"\n  {count} x {reason}" for reason, count in reasons.most_common(5))
            )
        self._ensembles.run()
        if not self._budget.timed:
            self._search(most)
        self._objective.trim_scores()
        if most <= begun == self._study.definition.edited_at:
            return "The study has all its --trials already. Raise that to try the edited space."
        return fine_tuning.remark(self._study, begun) or (SETTLED if self._settled else None)

    def _search(self, most: float) -> None:
        while self._spare() > 0 or not self._has_model:
            self._start_more(most)
            if not self._running:
                break
            if self._grid and not self._ensembles.wanted and self._has_spare_worker():
                self._objective.fit_leader_early()
            self._study.announce("searching")
            self._scheduler.work()
            self._stop_overruns()
        for number, candidate in self._interrupted.items():
            self._running[number] = RunningTrial(self._objective, number, candidate)
        self._interrupted = {}
        # A worker that is stopped loses the shared steps that the final fits need.
        keys = (key for best in self._study.ranked()[:1] for key in best.refit_shared)
        shared = sum(self._objective.shared_seconds.get(key, 0.0) for key in keys)
        grace = max(0.02 * self._budget.seconds, shared)
        for running in list(self._running.values()):
            self._end(running.ended("pruned", OUT_OF_TIME), grace)
        if self._budget.timed and not self._spare() > 0:
            self._scheduler.drop(COMPILING, grace=0)

    def _spare(self) -> float:
        return self._budget.left() - self._reserve

    def _has_spare_worker(self) -> bool:
        """Whether a worker has nothing left to do, as happens while a grid's last trials run."""
        return not self._scheduler.queue and bool(self._scheduler.executor.idle())

    def _start_more(self, most: float) -> None:
        """Keep a little work queued, and for a grid enough that each worker finds its own folds."""
        scheduler, executor = self._scheduler, self._scheduler.executor
        ahead = 4 * executor.size if self._grid else len(executor.idle())
        while (
            len(scheduler.ready) <= ahead
            and len(scheduler.queue) <= ahead + _MOST_WAITING
            and (self._spare() > 0 or not (self._running or self._has_model))
        ):
            if self._interrupted:
                number = min(self._interrupted)
                sampled = not self._grid and number >= self._sampler.n_listed
                if sampled and not self._observe(number):
                    return
                self._run(number, self._interrupted.pop(number), sampled)
            elif self._retries:
                if (candidate := self._retries.pop(0)).key not in self._sampler.seen:
                    self._start(candidate, sampled=False)
            elif len(self._study.store) >= most or not self._ask():
                return

    def _ask(self) -> bool:
        """Start the next candidate. Returns False if there is none, for now or for good."""
        number, sampler = len(self._study.store), self._sampler
        candidate = listed = sampler.listed()
        if candidate is None and self._observe(number):
            observed = list(self._observed.values())
            rows = self._objective.n_rows
            since_edit = [t for t in observed if t.number >= self._study.definition.edited_at]
            may_stop = self._budget.trials == math.inf and not self._grid
            self._settled = may_stop and pruners.has_settled(since_edit, rows)
            if not self._settled and (self._has_model or number < self._give_up_at):
                seconds = min(self._trial_seconds, self._spare()) * self._scheduler.executor.size
                candidate = sampler.enlarged(observed, seconds) or sampler.drawn(number)
                self._settled = candidate is None and sampler.settled
        if candidate is not None:
            self._start(candidate, sampled=listed is None)
        return candidate is not None

    def _observe(self, number: int) -> bool:
        """Tell the sampler of the trials below `number` less the lag. False if one still runs."""
        horizon = math.inf if self._budget.timed else number - self._lag
        if not self._budget.timed and any(running < horizon for running in self._running):
            return False
        unseen = self._study.trials.keys() - self._observed.keys()
        fresh = sorted(n for n in unseen if n < horizon and not self._study.trials[n].retired)
        self._observed |= {n: self._study.trials[n] for n in fresh}
        self._sampler.observe(self._observed[n] for n in fresh if n not in self._forgiven)
        return True

    def _start(self, candidate: Candidate, sampled: bool) -> None:
        """Begin a new trial of the candidate, unless it is known that it would take too long."""
        self._sampler.note(candidate)
        if not self._has_model or self._may_finish(candidate):
            choices = self._sampler.choices(candidate.settings)
            number = self._study.store.begin(candidate.settings, candidate.params, choices)
            self._run(number, candidate, sampled)

    def _may_finish(self, candidate: Candidate) -> bool:
        if candidate.fine_tuned:
            return fine_tuning.may_finish(self._study, candidate, self._spare(), self._first_number)
        keys = (step.key for step in candidate.classifier.walk())
        in_time = 2 * self._objective.shared_cost(candidate) <= self._spare()
        return in_time and self._unaffordable.isdisjoint(keys)

    def _run(self, number: int, candidate: Candidate, sampled: bool) -> None:
        if ended := self._run_costly_part(number, candidate):
            self._end(ended)
            return
        thresholds: tuple[float, ...] = ()
        if sampled and not self._study.goal.metric.needs_probabilities:
            observed = list(self._observed.values())
            thresholds = pruners.pruning_thresholds(observed, self._objective.n_scores)
        self._running[number] = RunningTrial(self._objective, number, candidate, thresholds)
        # A first score tells whether the rest is worth running, and whether there is time.
        tentative = bool(thresholds) or (self._budget.timed and self._has_model)
        self._running[number].queue(self._progressed, first_only=tentative)

    def _run_costly_part(self, number: int, candidate: Candidate) -> Trial | None:
        """Fine-tune an encoder, or embed the texts. Returns the trial if that is the end of it."""
        costly = {step.key for step in candidate.classifier.walk() if step.costly}
        # Fine-tuning takes all the cores, and embedding may overrun only if there is no model.
        while self._running and (candidate.fine_tuned or (costly and not self._has_model)):
            self._scheduler.work()
            self._stop_overruns()
        if candidate.fine_tuned:
            required = not self._has_model
            return fine_tuning.run(self._objective, number, candidate, self._spare, required)
        seconds = _COSTLY_SHARE * self._spare() if self._has_model else math.inf
        if self._objective.prepare(candidate, seconds):
            return None
        self._unaffordable |= costly
        return RunningTrial(self._objective, number, candidate).ended("pruned", OUT_OF_TIME)

    def _progressed(self, running: RunningTrial) -> None:
        if running.number not in self._running:
            return
        if running.stopped:
            self._end(running.stopped)
        elif self._has_model and self._budget.timed and not self._has_time_for(running):
            self._end(running.ended("pruned", OUT_OF_TIME))
        elif running.finished:
            self._end(running.completed())
        else:
            running.queue(self._progressed)

    def _has_time_for(self, running: RunningTrial) -> bool:
        # Its two final fits differ in length, so two workers are not quite twice as quick.
        speed = min(self._scheduler.executor.size, 1.7)
        own, rest = (
            running.refit_seconds / speed + sum(running.refit_shared.values()),
            running.seconds_left,
        )
        finals = max(own, self._reserve if rest else 0)
        return rest + finals < self._budget.left() and rest < self._trial_seconds

    def _stop_overruns(self) -> None:
        """Prune a trial if one of its folds has run for longer than the whole trial may."""
        for number, running in list(self._running.items()) if self._has_model else ():
            if ages := self._scheduler.ages(number):
                allowed = self._trial_seconds + self._objective.shared_cost(running.candidate)
                if max(ages) > max(min(self._budget.left(), allowed), 1):
                    self._end(running.ended("pruned", OUT_OF_TIME), grace=0)

    def _end(self, trial: Trial, grace: float | None = None) -> None:
        self._running.pop(trial.number, None)
        grace = min(5.0, 0.1 * self._budget.seconds) if grace is None else grace
        self._scheduler.drop(trial.number, grace)
        self._study.record(trial)
        if trial.score is not None:
            self._has_model = True
            self._reserve = self._ensembles.reserve() if self._budget.timed else 0.0
        if trial.number % KEPT_SCORES == KEPT_SCORES - 1 or trial.epochs is not None:
            self._objective.trim_scores()
