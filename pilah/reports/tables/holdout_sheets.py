"""Holdout scores as tables to print: by settings, trial by trial, and as confusion matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from pilah.records import Setting
from pilah.reports.languages import listed
from pilah.reports.tables.holdout import SIGNIFICANCE, USUAL_METRICS, HoldoutScore, PairedTest
from pilah.reports.tables.pivot import Cell, Pivot, Spread
from pilah.reports.tables.settings import STUDY
from pilah.reports.tables.sheet import Sheet

_CHOSEN = "The winner, which validation chose."
_SMALLEST_P = 0.0001
_TESTS = {
    "mcnemar": "McNemar's exact test",
    "permutation": "a paired permutation test that swaps twins and groups whole",
}
_SHORT = {"precision_macro": "precision", "recall_macro": "recall"}

_Line = dict[str, str | int | float | None]


@dataclass(frozen=True)
class HoldoutPivot(Pivot):
    """A table whose cells' trials were chosen by validation, and show their holdout scores."""

    splits: dict[str, str]
    """By study, as in "80:20"."""
    winners: dict[str, int] = field(repr=False)
    """Each study's winning trial."""

    @classmethod
    def of(cls, table: Pivot, scores: Sequence[HoldoutScore]) -> Self:
        """The table with these scores in its cells. A trial that has none loses its cell."""
        by_trial = {(one.study, one.trial): one.scores for one in scores}
        cells = tuple(
            replace(
                cell,
                scores={
                    m: Spread(s, None) for m in table.layout.metrics if (s := own[m]) is not None
                },
                partial=False,
            )
            for cell in table.cells
            if (own := by_trial.get((cell.study, cell.trial)))
        )
        split_of = {one.study: one.split for one in scores}
        winners = {one.study: one.trial for one in scores if one.winner}
        return cls(table.layout, cells, {c.study: split_of[c.study] for c in cells}, winners)

    def sheet(self) -> Sheet:
        return replace(super().sheet(), legend=_CHOSEN)

    def _is_best(self, cell: Cell, metric: str) -> bool:
        return self.winners.get(cell.study) == cell.trial

    def _shown(self, name: str, value: Setting) -> Setting:
        """A study goes by its split, and by its name too if another has the same."""
        if name != STUDY:
            return value
        split = self.splits[str(value)]
        return split if [*self.splits.values()].count(split) == 1 else f"{split} ({value})"

    def _opening(self) -> str:
        rows = "Test" if set(self.splits.values()) == {"test file"} else "Holdout"
        metrics, ranked_by = ", ".join(self.layout.metrics), self.layout.ranked_by
        splits = ", ".join(f"{split} ({study})" for study, split in self.splits.items())
        return (
            f"{rows} {metrics} of each cell's trial, which was chosen by validation {ranked_by}. "
            f"Split: {splits}."
        )


def scores_sheet(scores: Sequence[HoldoutScore], metrics: Sequence[str], ranked_by: str) -> Sheet:
    """A row for each trial. The usual metrics stand beside a single one that was asked for."""
    usual = [name for name in USUAL_METRICS if name not in metrics and not metrics[1:]]
    short = {name: _SHORT[name] for name in usual if _SHORT.get(name, metrics[0]) != metrics[0]}
    tested = [name for name in metrics if any(name in one.tests for one in scores)]
    lines: list[_Line] = [
        _about(one, scores)
        | {"validation": round(one.validation, 4)}
        | {short.get(name, name): _rounded(one.scores[name]) for name in (*metrics, *usual)}
        | {_p_header(name, tested): _p_value(one.tests.get(name)) for name in tested}
        | {"verdict": _verdict(one, tested)}
        for one in scores
    ]
    headers = tuple(lines[0])
    first = headers.index("validation")
    caption = (
        f"Scores on {_rows(scores)}, of trials fitted on the searched rows alone, and ranked by "
        f"validation {ranked_by}. The winner stays the one that validation chose."
    )
    if short:
        caption += f" Macro averages are given for {' and '.join(short.values())}."
    return Sheet(
        headers,
        tuple(tuple(line.values()) for line in lines),
        f"{caption} {_about_tests(scores)}".strip(),
        frozenset({headers.index("trial"), *range(first, len(headers) - 1)}),
        wrapped=frozenset({headers.index("model")}),
    )


def confusion_sheets(scores: Sequence[HoldoutScore]) -> list[Sheet]:
    """A matrix for each trial, and for each of its labels if those have classes of their own."""
    sheets = []
    for one in scores:
        for label, matrix in one.confusion.items():
            which = f" for {label}" if len(one.confusion) > 1 else ""
            caption = (
                f"Confusion matrix{which} of trial {one.trial} of {one.study}, {_model(one)}, "
                f"on {_rows([one])}."
            )
            rows = zip(matrix.rows, matrix.counts.tolist(), strict=True)
            sheets.append(
                Sheet(
                    ("label" if matrix.multilabel else "true \\ predicted", *matrix.columns),
                    tuple((name, *counts) for name, counts in rows),
                    caption,
                    frozenset(range(1, 1 + len(matrix.columns))),
                )
            )
    return sheets


def stacked_confusion_sheet(scores: Sequence[HoldoutScore]) -> Sheet:
    """All the matrices one under another, for a format that holds a single table."""
    lines: list[_Line] = [
        _about(one, scores)
        | ({"label": label} if len(one.confusion) > 1 else {})
        | {"label" if matrix.multilabel else "true": name}
        | {
            "predicted " * (not matrix.multilabel) + column: n
            for column, n in zip(matrix.columns, counts, strict=True)
        }
        for one in scores
        for label, matrix in one.confusion.items()
        for name, counts in zip(matrix.rows, matrix.counts.tolist(), strict=True)
    ]
    headers = tuple(dict.fromkeys(key for line in lines for key in line))
    return Sheet(headers, tuple(tuple(map(line.get, headers)) for line in lines), "")


def _about(one: HoldoutScore, scores: Sequence[HoldoutScore]) -> _Line:
    """The cells that name a trial, with its study and its split only if those vary."""
    varying = (key for key in ("study", "split") if len({getattr(s, key) for s in scores}) > 1)
    return {key: getattr(one, key) for key in varying} | {"trial": one.trial, "model": _model(one)}


def _model(one: HoldoutScore) -> str:
    return one.name + (f" ({one.settings})" if one.settings else "")


def _rows(scores: Sequence[HoldoutScore]) -> str:
    first = scores[0]
    if len({(one.split, one.rows) for one in scores}) > 1:
        return "each study's own held-out rows"
    if first.split == "test file":
        return f"{first.rows:,} test rows"
    return f"{first.rows:,} held-out rows ({first.split})"


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 4)


def _p_header(metric: str, tested: Sequence[str]) -> str:
    return f"p, {metric} (Holm)" if tested[1:] else "p (Holm)"


def _p_value(test: PairedTest | None) -> str | float | None:
    if test is None:
        return None
    return round(test.p_value, 4) if test.p_value >= _SMALLEST_P else f"<{_SMALLEST_P:.4f}"


def _verdict(one: HoldoutScore, tested: Sequence[str]) -> str:
    standings = [
        test.standing + f" in {name}" * (len(tested) > 1)
        for name, test in one.tests.items()
        if test.standing != "tied"
    ]
    standings = ["winner"] * one.winner + (standings or ["tied"] * bool(one.tests))
    return "; ".join([*standings, *[f"in validation: {one.doubt}"] * bool(one.doubt)])


def _about_tests(scores: Sequence[HoldoutScore]) -> str:
    """Which tests gave the p-values, or why there are none."""
    tests = [(name, test.test) for one in scores for name, test in one.tests.items()]
    if not tests:
        several = len({one.study for one in scores}) > 1
        return (
            "There are no p-values, because the studies are judged on different rows. "
            "To get them, compare one study at a time."
        ) * several
    used = {test: [name for name, own in dict(tests).items() if own == test] for test in _TESTS}
    how = ", and ".join(f"in {listed(names)} by {_TESTS[t]}" for t, names in used.items() if names)
    count = f"{len(tests)} comparison{'s' * (len(tests) > 1)}"
    caption = (
        f"p tests the difference from the first row {how}. It is two-sided, and corrected for "
        f"{count} by Holm's method. Tied means that p is {SIGNIFICANCE} or more."
    )
    dependent = " The rows are not all independent, as McNemar's test would need."
    return caption + dependent * ("accuracy" in used["permutation"])
