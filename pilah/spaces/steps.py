"""A candidate as a tree of steps: a branch for each column, joined, resampled and classified."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Any, Self

from pilah.fingerprints import fingerprint
from pilah.records import Setting
from pilah.spaces.importing import imported
from pilah.spaces.makers import COMPILED, MAKERS


@dataclass(frozen=True, eq=False)
class Step:
    """How to build an estimator, and what feeds it. Without inputs it takes the typed rows."""

    maker: str
    """A key of `MAKERS`, or the import path of a user's own estimator."""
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

    @cached_property
    def key(self) -> str:
        """A hash of the subtree: equal keys give equal outputs."""
        return fingerprint(self.maker, dict(self.settings), [step.key for step in self.inputs])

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
        estimator = imported(MAKERS.get(self.maker, self.maker))(**self.settings)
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

    @property
    def key(self) -> str:
        return f"{self.classifier.key}/{self.sample}"
