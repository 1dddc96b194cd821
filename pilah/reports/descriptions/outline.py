"""A model's description as a sequence of blocks, which every format renders in its own way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, TypeVar

from pilah.inspection.descriptions.records import MemberDescription, OddsRatio, Word
from pilah.reports.descriptions import tables
from pilah.reports.displays.view import Table
from pilah.reports.summaries import Note

if TYPE_CHECKING:
    from pilah.workflows.explanation.model import ModelDescription

_Tested = TypeVar("_Tested", OddsRatio, Word)

_BRIEF_RATIOS, _BRIEF_WORDS, _BRIEF_TABLES = 25, 12, 8
_MEMBER_RATIOS, _MEMBER_RULES = 8, 32
_WHOLE = "--output FILE.xlsx lists them."


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Drawing:
    """A tree, to be drawn."""

    member: MemberDescription


@dataclass(frozen=True)
class Rules:
    """A tree's rules, to be listed."""

    member: MemberDescription


Block = Heading | Note | Table | Drawing | Rules


def outline(described: ModelDescription, brief: bool = False) -> Iterator[Block]:
    """The blocks in order. If `brief`, and for an ensemble, only what stands out is tabulated."""
    yield Heading(f"{described.model}/{described.version}", 1)
    yield Note(described.summary)
    yield from map(Note, described.notes)
    if described.missing:
        yield Note(described.missing, "doubt")
    labels = [list(own) for _, own in groupby(described.members, lambda member: member.label)]
    ensemble = any(own[1:] for own in labels)
    yield from _influences(described) if ensemble else ()
    for own in labels:
        if labels[1:]:
            yield Heading(f"Label: {own[0].label}", 2)
        if ensemble:
            yield from [Heading("Members", 2)] * (not labels[1:])
            yield tables.members_table(own)
        for member in own:
            if not ensemble:
                yield Note(member.summary, "strong")
            elif member.printed:
                yield Heading(f"{member.name} (weight {member.weight:.0%})", 3)
            yield from _of_member(member, brief or ensemble, ensemble)
    yield from () if ensemble else _influences(described)
    if said := dict.fromkeys(note for member in described.members for note in member.notes):
        yield Heading("How to read this", 2)
        yield from map(Note, said)


def standing_out(found: Sequence[_Tested]) -> list[_Tested]:
    """Those that are clear, or all if that is unknown."""
    return [one for one in found if one.clear is not False]


def _influences(described: ModelDescription) -> Iterator[Block]:
    if described.influences:
        yield Heading("What the whole model leans on", 2)
        yield from tables.influence_tables(described.influences)


def _of_member(member: MemberDescription, brief: bool, ensemble: bool) -> Iterator[Block]:
    if member.rules:
        yield from [Drawing(member)] * (len(member.rules) > 1)
        if ensemble and len(member.rules) > _MEMBER_RULES:
            yield Note(f"Its rules are too many to list here. {_WHOLE}")
        else:
            yield Rules(member)
            yield from tables.shared_rows_table(member.rules)
    yield from _ratios(member.odds_ratios, brief, _MEMBER_RATIOS if ensemble else _BRIEF_RATIOS)
    yield from _words(member.words, brief, ensemble)


def _ratios(ratios: Sequence[OddsRatio], brief: bool, most: int) -> Iterator[Block]:
    kept = standing_out(ratios) if brief else ratios
    classes = [list(own) for _, own in groupby(kept, lambda ratio: ratio.outcome)]
    if brief:
        classes = [own[:most] for own in classes[:_BRIEF_TABLES]]
    yield from map(tables.odds_table, classes)
    yield from _left_out("odds ratios", len(ratios), len(kept), sum(map(len, classes)))


def _words(words: Sequence[Word], brief: bool, ensemble: bool) -> Iterator[Block]:
    kept = standing_out(words) if brief else words
    classes = [list(own) for _, own in groupby(kept, lambda word: word.outcome)]
    if brief:
        classes = [own[:_BRIEF_WORDS] for own in classes]
    if classes and (ensemble or (brief and len(classes) > _BRIEF_TABLES)):
        yield tables.word_lists_table(classes)
    else:
        each = map(tables.words_table, classes)
        yield from (replace(table, marks=()) if brief else table for table in each)
    if not (ensemble and classes):
        yield from _left_out("words", len(words), len(kept), sum(map(len, classes)))


def _left_out(kind: str, every: int, kept: int, shown: int) -> Iterator[Note]:
    parts = {"that could be chance": every - kept, "weaker": kept - shown}
    if every and not kept:
        yield Note(f"None of its {kind} stands out from chance. {_WHOLE}")
    elif listed := ", and ".join(f"{count:,} {why}" for why, count in parts.items() if count):
        yield Note(f"{kind.capitalize()} not shown: {listed}. {_WHOLE}")
