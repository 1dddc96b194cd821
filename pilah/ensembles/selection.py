"""Which heads are worth trying, given the trials so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from pilah.ensembles.costs import fit_within
from pilah.evaluation.bounds import Bound
from pilah.evaluation.goal import Goal
from pilah.fingerprints import fingerprint
from pilah.records import Setting, Trial
from pilah.spaces.candidates import choose_all, every_choice
from pilah.spaces.components import HEADS
from pilah.spaces.space import EnsembleSpec

SHARED = "shared_head"
"""The setting of an ensemble that has one head for all labels, in place of one for each."""

MOST_MEMBERS = 18
_MOST_IN_SUBSETS, _TUNED_SINGLES, _NAMED_MEMBERS = 5, 3, 3
_SIDES = ("numbers", "categories", "table")
_FAMILY = ["features", "classifier", "text.stem"]
_OTHER_MARGINS = (3.0, 0.5)


@dataclass(frozen=True)
class Proposal:
    """An ensemble to try: its name, its head's settings and its members' trial numbers."""

    name: str
    params: dict[str, Setting]
    members: tuple[int, ...]

    @property
    def prunes(self) -> bool:
        """Whether its head drops the members that add nothing measurable."""
        return self.params["head"] in ("pool", "blend")


def family_leaders(ranked: Sequence[Trial], keys: Sequence[str]) -> list[Trial]:
    """The best complete candidate for each combination of these settings, best first."""
    leaders: dict[tuple[Setting, ...], Trial] = {}
    for trial in ranked:
        if trial.state == "complete" and not trial.members:
            leaders.setdefault(tuple(trial.settings.get(key) for key in keys), trial)
    return list(leaders.values())


def best_encoder(ranked: Sequence[Trial]) -> list[Trial]:
    """The best fine-tuned encoder, if there is one. A model with two would be twice as slow."""
    return [trial for trial in ranked if trial.epochs is not None][:1]


def final_work(members: Sequence[Trial]) -> float:
    """The seconds of one worker that these trials' final fits should take, without fine-tuning."""
    members = [trial for trial in members if trial.epochs is None]
    shared = {key: seconds for trial in members for key, seconds in trial.refit_shared.items()}
    return sum(trial.refit_seconds for trial in members) + sum(shared.values())


def shortlist(ranked: Sequence[Trial], seconds: float, bounds: Sequence[Bound] = ()) -> list[Trial]:
    """Good trials that differ from each other, and whose final fits take no more than `seconds`.

    Each choice of columns gets its place first: a weak model of another column adds more than a
    strong one of the same. Together they meet the `bounds`. None is a fine-tuned encoder.
    """
    ranked = [trial for trial in ranked if trial.epochs is None]
    chosen: dict[int, Trial] = {}
    named = any("pipeline" in trial.settings for trial in ranked[:MOST_MEMBERS])
    family = ["pipeline"] if named else _FAMILY
    for keys in (["fields"], ["fields", *family]):
        for trial in family_leaders(ranked, keys):
            members = [*chosen.values(), trial]
            in_time = not chosen or final_work(members) <= seconds
            affordable = in_time and fit_within(members, bounds)
            if trial.number not in chosen and affordable and len(chosen) < MOST_MEMBERS:
                chosen[trial.number] = trial
    return list(chosen.values())


class Proposer:
    """Turns the ensembles that a space lists into proposals, given the trials so far."""

    def __init__(self, ensembles: Sequence[EnsembleSpec], goal: Goal) -> None:
        self._goal = goal
        self.ensembles = list(ensembles)
        if goal.floors and not any(ensemble.members == "best" for ensemble in ensembles):
            self.ensembles.append(EnsembleSpec("temperature", "best", {}))
        self.shares_heads = (
            len(set(goal.schema.label_classes)) == 1
            and not goal.floors
            and ":" not in goal.metric.name
        )
        """Whether each is also tried with one head for all labels, which the goal treats alike."""

    def untried(self, ranked: Sequence[Trial], seconds: float) -> list[Proposal]:
        """The heads to try next. Their results may call for more."""
        best = best_encoder(ranked)
        ranked = [trial for trial in ranked if trial.epochs is None or trial in best]
        tried = {fingerprint(trial.params): trial for trial in ranked if trial.members}
        margins: tuple[float | None, ...] = (None,)
        if self._goal.floors and tried and (ranked[0].shortfall or ranked[0].narrow):
            margins += _OTHER_MARGINS
        proposals = {
            fingerprint(proposal.params): proposal
            for ensemble in self.ensembles
            for margin in margins
            for params in self._settings(ensemble, margin)
            for proposal in self._proposals(ensemble, params, ranked, tried, seconds)
        }
        return [proposal for key, proposal in proposals.items() if key not in tried]

    def allows(self, trial: Trial) -> bool:
        """Whether an ensemble's head and its settings are among those that may be proposed."""
        params = {key: value for key, value in trial.params.items() if key != "members"}
        margins = (None, *_OTHER_MARGINS)
        return any(
            params in self._settings(e, margin) for e in self.ensembles for margin in margins
        )

    def _settings(
        self, ensemble: EnsembleSpec, margin: float | None
    ) -> Iterator[dict[str, Setting]]:
        head, goal = ensemble.head, self._goal
        defaults = {
            f"{head}.{key}": hyperparameter.default
            for key, hyperparameter in HEADS[head].hyperparameters.items()
        }
        for chosen in every_choice(partial(choose_all, ensemble.settings)):
            params: dict[str, Setting] = {"head": head, **defaults, **chosen}
            if goal.floors:
                params[f"{head}.thresholds"] = "classes"
                params |= {} if margin is None else {f"{head}.margin": margin}
            elif goal.guards or goal.metric.needs_probabilities:
                # Thresholds would only game such a goal, or could not move it.
                params[f"{head}.thresholds"] = "none"
            if head != "temperature" or params[f"{head}.thresholds"] != "none":
                if self.shares_heads:
                    yield params | {SHARED: True}
                yield params

    def _proposals(
        self,
        ensemble: EnsembleSpec,
        params: dict[str, Setting],
        ranked: Sequence[Trial],
        tried: dict[str, Trial],
        seconds: float,
    ) -> Iterator[Proposal]:
        choices: list[Sequence[Trial]] = []
        if ensemble.members == "fields":
            yield from _fusions(params, ranked, tried)
        elif ensemble.members == "best":
            bounds = self._goal.bounds
            fitting = [t for t in ranked if t.score is not None and fit_within([t], bounds)]
            by_score = sorted(fitting, key=lambda trial: trial.rank[2:])
            leaders = family_leaders(by_score, ["fields", "features", "classifier"])
            choices = [[t] for t in leaders[: _TUNED_SINGLES if self._goal.floors else 1]]
        elif ensemble.members == "subsets":
            leaders = family_leaders(ranked, ["fields", "classifier"])[:_MOST_IN_SUBSETS]
            choices = [
                members for n in range(2, len(leaders) + 1) for members in combinations(leaders, n)
            ]
        else:
            members, bounds = self._shortlist(params, ranked, seconds), self._goal.bounds
            joined = ([*members, encoder] for encoder in best_encoder(ranked))
            choices = [members, *(listed for listed in joined if fit_within(listed, bounds))]
            choices = [listed for listed in choices if len(listed) > 1]
        yield from (_proposal(params, members) for members in choices)

    def _shortlist(
        self, params: dict[str, Setting], ranked: Sequence[Trial], seconds: float
    ) -> list[Trial]:
        """Under bounds, the room of the members that this head has dropped goes to new ones."""
        if not (bounds := self._goal.bounds):
            return shortlist(ranked, seconds)
        earlier = [t for t in ranked if t.weights and params.items() <= t.params.items()]
        offered = {n for trial in earlier for n in trial.members}
        dropped = {n for t in earlier for n, w in zip(t.members, t.weights, strict=True) if not w}
        spent = {_family(trial) for trial in ranked if trial.number in dropped}
        members = shortlist([t for t in ranked if _family(t) not in spent], seconds, bounds)
        return [] if offered.issuperset(trial.number for trial in members) else members


def _family(trial: Trial) -> tuple[Setting, ...]:
    keys = ["pipeline"] if "pipeline" in trial.settings else _FAMILY
    return tuple(trial.settings.get(key) for key in ("fields", *keys))


def _fusions(
    params: dict[str, Setting], ranked: Sequence[Trial], tried: dict[str, Trial]
) -> Iterator[Proposal]:
    """Fuse the text fields; then offer the best so far each set of side features in turn."""
    leaders = family_leaders(ranked, ["fields"])
    sides = [t for side in _SIDES for t in leaders if t.settings["fields"] == side]
    texts = [t for t in leaders if t not in sides] or sides[:1]
    if not texts:
        return
    best, members = texts[0], texts[:1]
    for joining in [texts[1:], *([side] for side in sides if side not in texts)]:
        if joining:
            yield (proposal := _proposal(params, members + joining))
            if (fused := tried.get(fingerprint(proposal.params))) is None:
                return
            if fused.rank < best.rank:
                best, members = fused, members + joining


def name_of(params: dict[str, Setting], members: Sequence[Trial]) -> str:
    """What an ensemble of these members is called."""
    head = str(params["head"])
    name, encoders = members[0].name, best_encoder(members)
    if encoders:
        others = len(members) - 1
        name = encoders[0].name.partition(" (")[0]
        if others:
            name = f"{HEADS[head].title} of {name} and {others} model{'s' * (others > 1)}"
    elif members[1:]:
        parts = [_distinction(trial, members) for trial in members]
        few = len(members) <= _NAMED_MEMBERS + (head == "genetic") and len(set(parts)) == len(parts)
        name = f"{HEADS[head].title} of {', '.join(parts) if few else f'{len(members)} models'}"
    name += " + shared head" * bool(params.get(SHARED))
    return name + ("" if params[f"{head}.thresholds"] == "none" else " + thresholds")


def _proposal(params: dict[str, Setting], members: Sequence[Trial]) -> Proposal:
    members = sorted(members, key=lambda trial: trial.number)
    numbers = tuple(trial.number for trial in members)
    listed = params | {"members": " ".join(map(str, numbers))}
    return Proposal(name_of(params, members), listed, numbers)


def _distinction(trial: Trial, members: Sequence[Trial]) -> str:
    """The word that best tells a member from the others: its columns, or else its classifier."""
    if len({member.settings["fields"] for member in members}) == len(members):
        return str(trial.settings["fields"]).removeprefix("text:")
    return trial.name.rpartition(" + ")[2].partition(" (")[0]
