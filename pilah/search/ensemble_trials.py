"""Ensembles as trials of their own, scored by cross-fitting."""

import math
import time
from collections import Counter
from dataclasses import replace
from itertools import compress
from typing import Any

from pilah.ensembles.costs import step_costs, with_costs
from pilah.ensembles.selection import (
    Proposal,
    Proposer,
    best_encoder,
    final_work,
    name_of,
    shortlist,
)
from pilah.execution.tasks import Failure
from pilah.records import Trial
from pilah.search.budget import Budget
from pilah.search.objective import Objective
from pilah.search.running import scored
from pilah.spaces.space import Space

_HEADS = -2
"""The scheduler's id for the tasks of ensembles. Other trials use their number."""

_FINAL_SHARE = 0.3
"""The most of a time budget that an ensemble's final fits may take."""

_SECONDS_PER_SCORE = 2e-6


class EnsembleTrials:
    """Proposes ensembles once the other trials are done, and says how much time to keep for it."""

    def __init__(self, objective: Objective, space: Space, budget: Budget) -> None:
        self._objective, self._study, self._budget = objective, objective.study, budget
        self._proposer = Proposer(space.ensembles, objective.study.goal)
        self.wanted = len(self._proposer.ensembles) * (1 + self._proposer.shares_heads)
        """About how many trials to leave for ensembles."""

    def reserve(self) -> float:
        """The seconds to keep for the heads and for the final fits of whichever trial wins."""
        ranked = self._study.ranked()
        if not ranked or ranked[0].score is None:
            return 0.0
        members = shortlist(ranked, _FINAL_SHARE * self._budget.seconds * self._workers)
        finals = max(map(self._final_seconds, [ranked[:1], members if self.wanted else []]))
        encoders = best_encoder(ranked)
        fine_tuning = sum(trial.refit_seconds for trial in encoders)
        return finals + fine_tuning + (1 + len(encoders)) * self._head_seconds(len(members))

    def run(self) -> None:
        """Try ensembles until none is left to try, or the budget ends."""
        study, budget, scheduler = self._study, self._budget, self._objective.scheduler
        members = shortlist(study.ranked(), _FINAL_SHARE * budget.seconds * self._workers)
        left = budget.left() - self._head_seconds(len(members))
        seconds = min(_FINAL_SHARE * budget.seconds, left) * self._workers
        while True:
            ranked = [t for t in study.ranked() if not scheduler.allows_longer(t.reason)]
            proposals = self._proposer.untried(ranked, seconds)
            room = int(min(budget.trials - len(study.store), len(proposals)))
            if room <= 0 or not self._try(proposals[:room]):
                return

    @property
    def _workers(self) -> int:
        return self._objective.scheduler.executor.size

    def _try(self, proposals: list[Proposal]) -> bool:
        """Fit the heads and record them in order. Returns whether there was time for all."""
        study, scheduler, started = self._study, self._objective.scheduler, time.time()
        study.announce("combining the best trials")
        tasks = [self._objective.head_task(one.params, one.members) for one in proposals]
        results = scheduler.submit(tasks, _HEADS)
        # Heads are quick and usually win, so they may dip a little into the final fits' time.
        finals = (self._final_seconds([study.trials[n] for n in p.members]) for p in proposals)
        needed = max(finals) - 0.07 * self._budget.seconds
        while len(results) < len(proposals) and not self._budget.left() < needed:
            scheduler.work()
        scheduler.drop(_HEADS, grace=0)
        for index in sorted(results):
            study.record(self._trial(proposals[index], results[index], started))
        return len(results) == len(proposals)

    def _trial(self, proposal: Proposal, result: Any, started: float) -> Trial:
        study, shared = self._study, self._objective.shared_seconds
        trial = Trial(len(study.store), "complete", proposal.name, proposal.params)
        trial = replace(trial, members=proposal.members, started=started, finished=time.time())
        if isinstance(result, Failure):
            return replace(trial, state="failed", reason=result.reason)
        heads, predictions = result
        used = [study.trials[n] for n in compress(proposal.members, heads.weights)]
        if len(predictions) < len(study.truth) and not best_encoder(used):
            return replace(trial, state="pruned", reason="The fine-tuned encoder got no weight.")
        study.artifacts.save_trial(trial.number, predictions.predicted, predictions.probabilities)
        # A step that several members share runs once.
        walks = (set(study.candidate(member.number).classifier.walk()) for member in used)
        steps = Counter(step.key for walk in walks for step in walk)
        saved = sum((n - 1) * shared.get(key, 0) for key, n in steps.items())
        fits = [member.fit_seconds for member in used]
        seconds, sizes = step_costs(used)
        if sizes:  # A stack or a blend has a matrix of classes by classes for each member.
            sizes["head"] = sum(head.weights[0].nbytes for head in heads.heads) * len(used)
        if proposal.prunes:  # It is named after the members that are left.
            trial = replace(trial, name=name_of(proposal.params, used))
        return replace(
            with_costs(scored(trial, study, predictions), seconds, sizes, study.goal.bounds),
            weights=heads.weights,
            generations=heads.generations,
            fit_seconds=max(sum(fits) - saved, *fits),
            refit_seconds=sum(member.refit_seconds for member in used if member.epochs is None),
            refit_shared={key: s for member in used for key, s in member.refit_shared.items()},
        )

    def _head_seconds(self, members: int) -> float:
        """How long it should take to fit all the heads on so many members."""
        from pilah.ensembles.fitting import MOST_SCORES

        schema, rows = self._study.definition.schema, len(self._study.splits.predicted_rows)
        scores = min(rows * members * len(schema.labels) * schema.n_classes, MOST_SCORES)
        return (0.1 + scores * _SECONDS_PER_SCORE) * math.ceil(self.wanted / self._workers)

    def _final_seconds(self, members: list[Trial]) -> float:
        """How long these trials' final fits should take on all workers, without fine-tuning.

        That is no less than the longest single fit, which with a holdout is the larger of two.
        """
        share = 0.6 if len(self._study.splits.holdout.valid) else 1.0
        singles = (t for t in members if not t.members and t.epochs is None)
        fits = (share * t.refit_seconds + sum(t.refit_shared.values()) for t in singles)
        return max([final_work(members) / self._workers, *fits])
