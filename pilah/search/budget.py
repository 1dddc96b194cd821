"""How much a search may still do."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

OUT_OF_TIME = "It would not have finished within --time."


@dataclass(frozen=True)
class Budget:
    """The `--time` and `--trials` of one search. Either may be infinite."""

    seconds: float = math.inf
    trials: float = math.inf
    started: float = 0.0
    """When the command began, on `clock`."""
    closing: Callable[[], float] = float
    """The seconds that saving, logging and registering will take after the final fits."""
    clock: Callable[[], float] = time.monotonic

    @property
    def timed(self) -> bool:
        return self.seconds < math.inf

    def left(self) -> float:
        """The seconds left for trials and the final fits."""
        return self.seconds - (self.clock() - self.started) - self.closing()
