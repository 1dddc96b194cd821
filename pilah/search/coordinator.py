"""The search loop: ask for candidates, hand their folds to the workers, and record the results."""

import math
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from pilah.errors import PilahError
from pilah.records import Trial
from pilah.search import pruning
from pilah.search.attempt import OUT_OF_TIME, Attempt
from pilah.search.budget import Budget
from pilah.search.crew import Job
from pilah.search.ensembles import shortlist
from pilah.search.head_trials import HeadTrials
from pilah.search.lab import Lab
from pilah.search.sampling import Sampler
from pilah.search.tasks import Failure, FitSplit
from pilah.spaces.candidates import Candidates
from pilah.spaces.space import Space
from pilah.spaces.steps import Candidate

SETTLED = "Stopped early: the score had stopped improving."

_KEPT_SCORES, _HOPELESS = 36, 25
_TRIAL_SHARE = 0.3
"""The most of a time budget that one trial may take on all workers, outside a grid."""

_HEAD_SHARE = 4
"""Under --trials, at most one trial in this many is a head."""


class Coordinator:
    """Runs a study's trials.

    Without a time budget a study is reproducible: trial n is chosen, and its pruning bars are
    set, from exactly the trials numbered below n - lag, however the workers' timing falls.
    """

    def __init__(self, lab: Lab, space: Space, candidates: Candidates, budget: Budget) -> None:
        overdue = [t for t in lab.history.trials.values() if lab.crew.allows_longer(t.reason)]
        # A trial that gets a second chance does not use up one of --trials.
        budget = replace(budget, trials=budget.trials + len(overdue))
        self._lab, self._budget, self._crew, self._history = lab, budget, lab.crew, lab.history
        self._sampler = Sampler(candidates, lab.study.sampler, lab.study.seed, budget.timed)
        self._heads = HeadTrials(lab, space, budget)
        self._grid = lab.study.sampler == "grid"
        self._lag = lab.crew.executor.size + 1
        self._open: dict[int, Attempt] = {}
        self._slowest: dict[str, float] = {}
        """The longest that a shared step of each kind has taken."""
        self._known: dict[int, Trial] = {}
        self._interrupted = {n: candidates.build(p) for n, p in self._history.recover().items()}
        self._sampler.seen |= {candidate.key for candidate in self._interrupted.values()}
        self._has_model = any(t.score is not None for t in self._history.trials.values())
        self._hopeless_at = len(self._history) + _HOPELESS
        # If everything failed, the user may have mended the cause since, so all is tried again.
        for trial in self._history.trials.values() if self._has_model else ():
            if not (trial.members or trial.reason == OUT_OF_TIME or trial in overdue):
                self._sampler.seen.add(candidates.build(trial.params).key)
        self._retries = [candidates.build(t.params) for t in overdue if not t.members]
        """The candidates that failed on a shorter --fold-timeout than this search has."""
        self._reserve = self._heads.reserve()
        self._allowance = budget.seconds * (1 if self._grid else _TRIAL_SHARE)
        self._settled = False

    def run(self) -> str | None:
        """Search until the budget or the space ends. Returns a remark if it ended before either."""
        most = self._budget.trials
        for_heads = 0 if self._grid else min(self._heads.wanted, most // _HEAD_SHARE)
        self._search(most if most == math.inf else most - for_heads)
        if not self._has_model:
            raise PilahError(self._failures())
        self._heads.run()
        if not self._budget.timed:
            self._search(most)
        self._trim_scores()
        return SETTLED if self._settled else None

    def _search(self, most: float) -> None:
        while True:
            if self._spare() <= 0 and self._has_model:
                break
            self._open_more(most)
            if not self._open:
                break
            self._lab.announce("searching")
            self._crew.work()
            self._stop_overruns()
        for number, candidate in self._interrupted.items():
            self._open[number] = Attempt(self._lab, number, candidate, ())
        self._interrupted = {}
        for attempt in list(self._open.values()):
            self._end(attempt.ended("pruned", OUT_OF_TIME), grace=0.02 * self._budget.seconds)

    def _spare(self) -> float:
        return self._budget.left() - self._reserve

    def _open_more(self, most: float) -> None:
        """Keep a little work queued, and for a grid enough that each worker finds its own folds."""
        executor = self._crew.executor
        ahead = 4 * executor.size if self._grid else len(executor.idle())
        while len(self._crew.queue) <= ahead and (
            self._spare() > 0 or not (self._open or self._has_model)
        ):
            if self._interrupted:
                number = min(self._interrupted)
                sampled = not self._grid and number >= self._sampler.n_listed
                if sampled and not self._learn(number):
                    return
                self._begin(number, self._interrupted.pop(number), sampled)
            elif self._retries:
                if (candidate := self._retries.pop(0)).key not in self._sampler.seen:
                    self._start(candidate, sampled=False)
            elif len(self._history) >= most or not self._ask():
                return

    def _ask(self) -> bool:
        number, sampler = len(self._history), self._sampler
        candidate = listed = sampler.listed()
        if candidate is None and not self._settled and self._learn(number):
            known = list(self._known.values())
            self._settled = self._budget.timed and pruning.has_settled(
                known, len(self._lab.dataset)
            )
            hopeless = not self._has_model and number >= self._hopeless_at
            if not (self._settled or hopeless):
                rows = len(self._lab.plan.folds[0].train)
                seconds = min(self._allowance, self._spare())
                seconds *= self._crew.executor.size
                candidate = sampler.enlarged(known, rows, seconds) or sampler.drawn(number)
        if candidate is None:
            return False
        self._start(candidate, sampled=listed is None)
        return True

    def _start(self, candidate: Candidate, sampled: bool) -> None:
        """Begin a new trial of the candidate, unless its shared steps alone would take too long."""
        self._sampler.seen.add(candidate.key)
        if self._has_model and 2 * self._groundwork(candidate) > self._spare():
            return
        number = self._history.begin(candidate.params, self._sampler.choices(candidate.params))
        self._begin(number, candidate, sampled)

    def _groundwork(self, candidate: Candidate) -> float:
        """The seconds that its shared steps not yet run should take, judging by their like."""
        steps, known = candidate.classifier.walk(), self._lab.shared_seconds
        return sum(self._slowest.get(step.maker, 0.0) for step in steps if step.key not in known)

    def _learn(self, number: int) -> bool:
        """Show the sampler the trials that this one may know of, unless some are still running."""
        horizon = math.inf if self._budget.timed else number - self._lag
        if not self._budget.timed and any(running < horizon for running in self._open):
            return False
        fresh = sorted(n for n in self._history.trials.keys() - self._known.keys() if n < horizon)
        self._known |= {n: self._history.trials[n] for n in fresh}
        self._sampler.learn(self._known[n] for n in fresh)
        return True

    def _begin(self, number: int, candidate: Candidate, sampled: bool) -> None:
        self._lab.prepare(candidate)
        prunable = sampled and not self._lab.aim.metric.needs_probabilities
        folds = len(self._lab.scored_folds)
        bars = pruning.bars(list(self._known.values()), folds) if prunable else ()
        attempt = self._open[number] = Attempt(self._lab, number, candidate, bars)
        # A first fold tells whether the others are worth running, and whether there is time.
        tentative = bars or (self._budget.timed and self._has_model)
        self._release(attempt, 1 if tentative else len(attempt.splits))

    def _release(self, attempt: Attempt, until: int) -> None:
        for position in range(attempt.released, until):
            task = FitSplit(attempt.candidate, attempt.splits[position].name)
            done = partial(self._split_done, attempt, position)
            self._crew.add(Job(task, done, attempt.number, position))
        attempt.released = until

    def _split_done(self, attempt: Attempt, position: int, result: Any) -> None:
        if attempt.number not in self._open:
            return
        if isinstance(result, Failure):
            self._end(attempt.ended("failed", result.reason))
            return
        for step in (s for s in attempt.candidate.classifier.walk() if s.key in result.shared):
            self._slowest[step.maker] = max(
                self._slowest.get(step.maker, 0), result.shared[step.key]
            )
        if reason := attempt.take(position, result):
            self._end(attempt.ended("pruned", reason))
        elif self._has_model and not self._has_time_for(attempt):
            self._end(attempt.ended("pruned", OUT_OF_TIME))
        elif len(attempt.results) == len(attempt.splits):
            self._end(attempt.completed())
        else:
            self._release(attempt, len(attempt.splits))

    def _has_time_for(self, attempt: Attempt) -> bool:
        if not self._budget.timed:
            return True
        size = self._crew.executor.size
        running = sum(job.owner == attempt.number for job in self._crew.running.values())
        rounds = math.ceil((len(attempt.splits) - len(attempt.results) - running) / size)
        own = attempt.refit_seconds / min(size, 1.7) + sum(attempt.refit_shared.values())
        finals = max(own, self._reserve if rounds else 0)
        rest = rounds * attempt.split_seconds
        return rest + finals < self._budget.left() and rest < self._allowance

    def _stop_overruns(self) -> None:
        """Stop a fit so slow that the trial's others, and its final ones, could never follow."""
        for job in list(self._crew.running.values()) if self._has_model else ():
            if (attempt := self._open.get(job.owner)) is not None:
                allowed = self._allowance + self._groundwork(attempt.candidate)
                if self._crew.clock() - job.started > max(min(self._budget.left(), allowed), 1):
                    self._end(attempt.ended("pruned", OUT_OF_TIME), grace=0)

    def _end(self, trial: Trial, grace: float | None = None) -> None:
        del self._open[trial.number]
        self._crew.drop(
            trial.number, min(5.0, 0.1 * self._budget.seconds) if grace is None else grace
        )
        self._lab.record(trial)
        if trial.score is not None:
            self._has_model = True
            self._reserve = self._heads.reserve() if self._budget.timed else 0.0
        if trial.number % _KEPT_SCORES == _KEPT_SCORES - 1:
            self._trim_scores()

    def _trim_scores(self) -> None:
        ranked = self._history.ranked()
        kept = ranked[:_KEPT_SCORES] + shortlist(ranked, math.inf)
        self._lab.folder.keep_scores({n for t in kept for n in (t.number, *t.members)})

    def _failures(self) -> str:
        reasons = Counter(trial.reason for trial in self._history.trials.values())
        lines = [f"  {count} x {reason}" for reason, count in reasons.most_common(5)]
        advice = "No trial completed. Mend the space or the data, or raise --trials. The reasons:"
        return "\n".join([advice, *lines])
