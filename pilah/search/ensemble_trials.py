"""Ensembles as trials of their own, scored by cross-fitting."""

import time
from collections import Counter
from dataclasses import replace
from typing import Any

from pilah.ensembles.selection import Proposal, Proposer, final_work, shortlist
from pilah.execution.tasks import Failure
from pilah.records import Trial
from pilah.search.budget import Budget
from pilah.search.objective import Objective
from pilah.search.running import scored
from pilah.spaces.space import Space

_HEADS = -2
"""The owner of the heads' jobs."""

_FINAL_SHARE = 0.3
"""The most of a time budget that an ensemble's final fits may take."""

_SECONDS_PER_SCORE = 1.5e-6


class EnsembleTrials:
    """Proposes ensembles once the other trials are done, and says how much time to keep for it."""

    def __init__(self, objective: Objective, space: Space, budget: Budget) -> None:
        self._objective, self._study, self._budget = objective, objective.study, budget
        self._scheduler = objective.scheduler
        self._proposer = Proposer(space.ensembles, self._study.goal)

    @property
    def wanted(self) -> int:
        """About how many trials to leave for heads."""
        return len(self._proposer.ensembles)

    def reserve(self) -> float:
        """The seconds to keep for the heads and for the final fits of whichever trial wins."""
        ranked = self._study.ranked()
        if not ranked or ranked[0].score is None:
            return 0.0
        teams = [ranked[:1], self._team(ranked)] if self.wanted else [ranked[:1]]
        return max(map(self._final_seconds, teams)) + self._fitting_seconds(ranked)

    def run(self) -> None:
        """Try heads until none is left to try, or the budget ends."""
        budget = self._budget
        left = budget.left() - self._fitting_seconds(self._study.ranked())
        seconds = min(_FINAL_SHARE * budget.seconds, left) * self._scheduler.executor.size
        while True:
            standing = [
                t for t in self._study.ranked() if not self._scheduler.allows_longer(t.reason)
            ]
            proposals = self._proposer.untried(standing, seconds)
            room = int(min(budget.trials - len(self._study.store), len(proposals)))
            if room <= 0 or not self._try(proposals[:room]):
                return

    def _try(self, proposals: list[Proposal]) -> bool:
        """Run the heads and record them in order. Returns whether there was time for all."""
        started = time.time()
        self._study.announce("combining the best trials")
        results = self._scheduler.submit(
            [self._objective.head_task(p.params, p.members) for p in proposals], _HEADS
        )
        # Heads are quick and usually win, so they may dip a little into the final fits' time.
        teams = [[self._study.trials[n] for n in proposal.members] for proposal in proposals]
        needed = max(map(self._final_seconds, teams)) - 0.07 * self._budget.seconds
        while len(results) < len(proposals) and not self._budget.left() < needed:
            self._scheduler.work()
        self._scheduler.drop(_HEADS, grace=0)
        for index in sorted(results):
            self._study.record(self._trial(proposals[index], results[index], started))
        return len(results) == len(proposals)

    def _trial(self, proposal: Proposal, result: Any, started: float) -> Trial:
        trial = Trial(
            len(self._study.store),
            "complete",
            proposal.name,
            proposal.params,
            members=proposal.members,
            started=started,
            finished=time.time(),
        )
        if isinstance(result, Failure):
            return replace(trial, state="failed", reason=result.reason)
        fit, predictions = result
        self._study.artifacts.save_trial(
            trial.number, predictions.predicted, predictions.probabilities
        )
        weighed = zip(proposal.members, fit.weights, strict=True)
        used = [self._study.trials[number] for number, weight in weighed if weight]
        # A step that several members share runs once.
        steps = Counter(
            s.key for t in used for s in set(self._study.candidate(t.number).classifier.walk())
        )
        saved = sum(
            (n - 1) * self._objective.shared_seconds.get(key, 0) for key, n in steps.items()
        )
        row_seconds = [1 / (member.rows_per_second or 1) for member in used]
        return replace(
            scored(trial, self._study.score(predictions)),
            weights=fit.weights,
            generations=fit.generations,
            fit_seconds=max(
                sum(t.fit_seconds for t in used) - saved, *(t.fit_seconds for t in used)
            ),
            refit_seconds=sum(member.refit_seconds for member in used),
            refit_shared={key: s for member in used for key, s in member.refit_shared.items()},
            rows_per_second=1
            / max(sum(row_seconds) - saved / len(self._study.dataset), *row_seconds),
        )

    def _team(self, ranked: list[Trial]) -> list[Trial]:
        return shortlist(
            ranked, _FINAL_SHARE * self._budget.seconds * self._scheduler.executor.size
        )

    def _fitting_seconds(self, ranked: list[Trial]) -> float:
        from pilah.ensembles.fitting import MOST_SCORES

        per_row = (
            len(self._team(ranked))
            * len(self._study.definition.schema.labels)
            * len(self._study.definition.schema.classes)
        )
        scores = min(len(self._study.splits.predicted_rows) * per_row, MOST_SCORES)
        return (0.1 + scores * _SECONDS_PER_SCORE) * -(
            -self.wanted // self._scheduler.executor.size
        )

    def _final_seconds(self, team: list[Trial]) -> float:
        """The wall time of the final fits: at least that of the longest, which is one of two."""
        share = 0.6 if len(self._study.splits.holdout.valid) else 1.0
        fits = (
            share * t.refit_seconds + sum(t.refit_shared.values()) for t in team if not t.members
        )
        return max([final_work(team) / self._scheduler.executor.size, *fits])
