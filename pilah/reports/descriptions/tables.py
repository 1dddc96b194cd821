"""The tables of a model's description: those to read, and one flat table for a spreadsheet."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from pilah.inspection.descriptions.records import (
    Influence,
    MemberDescription,
    OddsRatio,
    Rule,
    Word,
)
from pilah.reports.displays.view import Mark, Table
from pilah.reports.tables.sheet import Sheet

if TYPE_CHECKING:
    from pilah.workflows.explanation.model import ModelDescription

INFLUENCE_MEASURES = {
    "column": "Fall in the true class's probability when the column is shuffled",
    "word": "Fall in the class's log-odds when the word is deleted",
}
_FIGURES = {"Odds ratio", "95% interval", "Weight", "Rows", "Fall", "Rule", "Probability", "Right"}


def ratio_text(ratio: float) -> str:
    """Three significant digits, or more where those would hide how far it is from 1."""
    if not 1e-4 <= ratio < 1e6:
        return f"{ratio:.1e}"
    decimals = 2 - math.floor(math.log10(ratio)) + (0.98 < ratio < 1.02)
    return f"{ratio:,.{max(decimals, 0)}f}"


def interval_text(one: OddsRatio) -> str | None:
    if one.low is None or one.high is None:
        return None
    return f"{ratio_text(one.low)} to {ratio_text(one.high)}"


def word_text(word: Word) -> str:
    """A term as it is most often written."""
    return word.written[0] if word.written else word.term


def support_text(rule: Rule) -> str:
    """A rule's probability, and how it does on the training rows that meet it."""
    text = f"probability {rule.probability:.2f}"
    if rule.rows is None:
        return text
    if not rule.rows:
        return f"{text}; no training row meets all its conditions"
    return f"{text}; right for {rule.right:,} of {rule.rows:,} training rows"


def odds_table(ratios: Sequence[OddsRatio]) -> Table:
    """The ratios of one class, with marks on a logarithmic scale."""
    rows = [
        {
            "Column": one.column,
            "Change": one.change,
            "Odds ratio": ratio_text(one.ratio),
            "95% interval": interval_text(one),
            "Clear": "too few rows"
            if one.clear is False and not one.low
            else _yes(one.clear, ratios),
        }
        for one in ratios
    ]
    caption = f"Odds of {ratios[0].outcome} against {ratios[0].against}"
    caption += ", with descriptive bootstrap intervals" * any(one.low for one in ratios)
    ends = ((one.ratio, one.low or one.ratio, one.high or one.ratio) for one in ratios)
    return Table(_sheet(rows, caption), [Mark(*map(math.log, own)) for own in ends], line=0.0)


def words_table(words: Sequence[Word]) -> Table:
    """The words of one class."""
    several = len({word.text for word in words}) > 1
    rows = [
        {
            "Word": ", ".join(word.written) or word.term,
            "Counted as": word.term if word.written and word.written != (word.term,) else None,
            "In": word.text if several else None,
            "Odds ratio": None if word.ratio is None else ratio_text(word.ratio),
            "Weight": f"{word.weight:.2f}" if word.ratio is None else None,
            "Rows": None if word.rows is None else f"{word.rows:,}",
            "Clear": _yes(word.clear, words),
        }
        for word in words
    ]
    return Table(_sheet(rows, f"Words for {words[0].outcome}"), [Mark(w.weight) for w in words])


def word_lists_table(classes: Sequence[Sequence[Word]]) -> Table:
    """A line of words for each class, strongest first."""
    rows = [
        {"Class": own[0].outcome, "Words": " · ".join(dict.fromkeys(map(word_text, own)))}
        for own in classes
    ]
    return Table(_sheet(rows, ""))


def members_table(members: Sequence[MemberDescription]) -> Table:
    rows = [
        {"Weight": f"{m.weight:.0%}", "Member": m.name, "What it is": m.summary} for m in members
    ]
    return Table(_sheet(rows, ""))


def influence_tables(influences: Sequence[Influence]) -> Iterator[Table]:
    for kind, group in groupby(influences, lambda one: one.kind):
        own = list(group)
        by_class = any(one.outcome for one in own)
        rows = [
            {
                "Class": (one.outcome or "(all)") if by_class else None,
                kind.capitalize(): one.name,
                "Fall": f"{one.value:.3f}",
                "95% interval": f"{one.low:.3f} to {one.high:.3f}",
            }
            for one in own
        ]
        yield Table(_sheet(rows, INFLUENCE_MEASURES[kind]), [Mark(one.value) for one in own])


def rules_table(rules: Sequence[Rule]) -> Table:
    rows = [
        {
            "Rule": rule.number,
            "If": rule.premise,
            "Then": rule.prediction,
            "Probability": f"{rule.probability:.2f}",
            "Right": None if rule.rows is None else f"{rule.right:,} of {rule.rows:,}",
        }
        for rule in rules
    ]
    return Table(_sheet(rows, "Rules"))


def shared_rows_table(rules: Sequence[Rule]) -> Iterator[Table]:
    """For C4.5, the figures by which a row that lacks a tested cell is answered."""
    if any(rule.if_missing for rule in rules):
        rows = [
            {"Rule": r.number, "Share if missing": _pairs(r.if_missing), "Votes": _pairs(r.votes)}
            for r in rules
        ]
        yield Table(_sheet(rows, "For a row that lacks a tested cell"))


def flat_rows(described: ModelDescription) -> list[dict[str, Any]]:
    """Every rule, odds ratio, word and influence as a row, without its empty cells."""
    labels = {member.label for member in described.members}
    rows: list[dict[str, Any]] = []
    for member in described.members:
        about: dict[str, Any] = {"label": member.label} if len(labels) > 1 else {}
        own = [*map(_rule_row, member.rules), *map(_ratio_row, member.odds_ratios)]
        own += map(_word_row, member.words)
        if len(described.members) > len(labels) or not own:
            about |= {"member": member.name, "member_weight": member.weight}
        rows += [about | row for row in own or [{"summary": member.summary}]]
    rows += [
        {"class": one.outcome, one.kind: one.name, "importance": one.value}
        | {"importance_low": one.low, "importance_high": one.high}
        for one in described.influences
    ]
    return [{key: value for key, value in row.items() if value is not None} for row in rows]


def _rule_row(rule: Rule) -> dict[str, Any]:
    row = {"rule": rule.number, "if": rule.premise, "then": rule.prediction}
    row |= {"probability": rule.probability, "rows": rule.rows, "right": rule.right}
    return row | {"share_if_missing": _pairs(rule.if_missing), "votes": _pairs(rule.votes)}


def _ratio_row(one: OddsRatio) -> dict[str, Any]:
    row = {"class": one.outcome, "against": one.against, "column": one.column, "change": one.change}
    ends = {"descriptive_95_low": one.low, "descriptive_95_high": one.high}
    printed = ratio_text(one.ratio) + (f" ({ends_})" if (ends_ := interval_text(one)) else "")
    return {**row, "odds_ratio": one.ratio, **ends, "clear": one.clear, "printed": printed}


def _word_row(word: Word) -> dict[str, Any]:
    row = {"class": word.outcome, "column": word.text, "word": ", ".join(word.written) or word.term}
    figures = {"weight": word.weight, "odds_ratio": word.ratio, "rows": word.rows}
    return {**row, "term": word.term, **figures, "clear": word.clear}


def _pairs(shares: dict[str, float]) -> str | None:
    return "; ".join(f"{name} {share:.6g}" for name, share in shares.items()) or None


def _yes(clear: bool | None, among: Sequence[OddsRatio] | Sequence[Word]) -> str | None:
    """Nothing if all are clear, so that the column is left out."""
    return None if clear is None or all(one.clear for one in among) else "yes" if clear else "no"


def _sheet(rows: Sequence[dict[str, Any]], caption: str) -> Sheet:
    """The rows without the columns that are empty in all."""
    headers = tuple(key for key in rows[0] if any(row[key] is not None for row in rows))
    figures = frozenset(i for i, header in enumerate(headers) if header in _FIGURES)
    return Sheet(
        headers, tuple(tuple(row[key] for key in headers) for row in rows), caption, figures
    )
