"""The sentences that sum a result up. The terminal and a notebook both show these."""

from typing import Literal, NamedTuple

from pilah.evaluation.baseline import guessing
from pilah.records import Interval


class Note(NamedTuple):
    """A sentence about a result. Its tone is for a view to show by colour or weight."""

    text: str
    tone: Literal["plain", "strong", "good", "doubt", "bad"] = "plain"


def spelled_interval(found: Interval, style: str = ".4f") -> str:
    return f"{found.score:{style}} (95% interval {found.low:{style}} to {found.high:{style}})"


def baseline_note(score: float, n_labels: int) -> Note:
    return Note(f"{guessing(n_labels).capitalize()} scores {score:.4f}.")
