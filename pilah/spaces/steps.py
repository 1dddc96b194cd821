"""A candidate as a tree of steps: a branch for each column, joined, resampled and classified."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import Any, Self

from pilah.fingerprints import fingerprint
from pilah.records import Setting
from pilah.spaces.importing import imported, search_working_folder
from pilah.spaces.makers import COMPILED, FINE_TUNE, MAKERS


class Own:
    """An unfitted estimator of the user's, which can be sent to workers wherever it was defined."""

    def __init__(self, estimator: Any, digest: str) -> None:
        self.estimator, self.digest = estimator, digest

    @cached_property
    def _pickled(self) -> bytes:
        from pilah.models.persistence.pickles import pickled

        return pickled(self.estimator).data

    def __getstate__(self) -> dict[str, Any]:
        # As bytes, so that a module which a worker lacks fails the trial and not the worker.
        return {"digest": self.digest, "_pickled": self._pickled}

    def fresh(self, seed: int) -> Any:
        """A copy to fit, in which every `random_state` that was left open is the seed."""
        from pilah.models.persistence.pickles import unpickled

        search_working_folder()
        estimator = unpickled(self._pickled)
        unset = [name for name, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{n: seed for n in unset if n.split("__")[-1] == "random_state"})
        return estimator


@dataclass(frozen=True, eq=False)
class Step:
    """How to build an estimator, and what feeds it. Without inputs it takes the typed rows."""

    maker: str
    """A key of `MAKERS`, or "own" if the user's estimator is the step itself."""
    settings: Mapping[str, Any]
    inputs: tuple["Step", ...] = ()
    learns: bool = True
    """If it does not, nor any step before it, it runs once for all folds."""
    supervised: bool = False
    """If it is, or any step before it, it is fitted once for each label."""
    categorical: bool = False
    """Whether its output columns are categories."""
    costly: bool = False
    """Whether it is worth computing in pieces on all workers, and keeping on disk."""
    grows_by: str | None = None
    """The setting that counts its trees, if a larger model can be grown from a smaller one."""
    own: Own | None = None
    """The user's estimator that it is, or that it wraps."""
    joint: bool = False
    """Whether it is fitted once on all labels, with a column of class codes for each."""

    @cached_property
    def key(self) -> str:
        """A hash of the subtree: equal keys give equal outputs."""
        maker = self.maker if self.own is None else (self.maker, self.own.digest)
        return fingerprint(maker, dict(self.settings), [step.key for step in self.inputs])

    @cached_property
    def per_split(self) -> bool:
        return self.learns or any(step.per_split for step in self.inputs)

    @cached_property
    def per_label(self) -> bool:
        return self.supervised or any(step.per_label for step in self.inputs)

    @property
    def compiled(self) -> str | None:
        """The module of compiled code that it needs, if any."""
        return COMPILED.get(self.maker)

    def build(self, seed: int) -> Any:
        if self.compiled:
            import_module(self.compiled)  # Now, so that it is no part of any fit's time.
        wrapped = [] if self.own is None else [self.own.fresh(seed)]
        if self.maker == "own":
            return wrapped[0]
        estimator = imported(MAKERS[self.maker])(*wrapped, **self.settings)
        if getattr(estimator, "random_state", 0) is None:
            estimator.set_params(random_state=seed)
        return estimator

    def having(self, **settings: Any) -> Self:
        return replace(self, settings={**self.settings, **settings})

    def walk(self) -> Iterator["Step"]:
        for step in self.inputs:
            yield from step.walk()
        yield self


@dataclass(frozen=True, eq=False)
class Candidate:
    """One point of a space, ready to fit."""

    name: str
    params: dict[str, Setting]
    classifier: Step
    columns: tuple[str, ...]
    sample: int | None = None
    """The most rows that it is fitted on in a fold."""
    growth: float = 1.2
    recipe: dict[str, Setting] = field(default_factory=dict)
    """As in `Trial`."""

    @property
    def settings(self) -> dict[str, Setting]:
        return self.recipe or self.params

    @property
    def fine_tuned(self) -> bool:
        """Whether it is a pretrained encoder, which `pilah.search.fine_tuning` fits."""
        return self.classifier.maker == FINE_TUNE

    @property
    def key(self) -> str:
        return f"{self.classifier.key}/{self.sample}"
