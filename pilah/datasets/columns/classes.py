"""From the cells of label columns to classes and their codes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.datasets.files import limits
from pilah.errors import InputError, unknown
from pilah.records import Array, Finding, Merges, Schema

UNLABELLED = -1
NO_LABEL = cells.ERRORS | {"", "?", "-", "nan"}
_MANY_CLASSES = 20


@dataclass(frozen=True, eq=False)
class Coded:
    """Labels as codes: each row's target is a position in `classes`."""

    classes: tuple[str, ...]
    targets: Array
    """Shape (rows, labels), with UNLABELLED where a row has no label."""
    findings: tuple[Finding, ...] = ()
    label_classes: tuple[tuple[str, ...], ...] = ()
    """As in `Schema`. If it is given, a target is a position in its own label's classes."""

    def applied_to(self, schema: Schema) -> Schema:
        """The schema with these classes."""
        return replace(schema, classes=self.classes, label_classes=self.label_classes)


def parse_merges(flags: Sequence[str], values: pd.Series) -> Merges:
    """The meaning of each `--merge NEW=A,B`, checked against a label column."""
    if not flags:
        return ()
    classes = {cells.label_key(name): name for name in one_label(values).classes}
    free, merges = dict(classes), []
    for flag in flags:
        # Class names may hold "=" and ",", as in ">=50" and "baik, sekali".
        new, _, rest = re.sub(r"(?<![<>])=", "\0", flag, count=1).partition("\0")
        if not new.strip() or not rest.strip():
            raise InputError(f'Write --merge as NEW=A,B, such as "low=1,2", and not as {flag!r}.')
        pieces, members = rest.split(","), []
        while pieces:
            keys = [cells.label_key(",".join(pieces[:n])) for n in range(len(pieces), 0, -1)]
            key = next((key for key in keys if key in classes), None)
            if key is None:
                raise unknown("class", pieces[0].strip(), classes.values())
            if key not in free:
                raise InputError(f"--merge names the class {classes[key]!r} twice. Name it once.")
            members.append(free.pop(key))
            pieces = pieces[len(pieces) - keys.index(key) :]
        merges.append((new.strip(), tuple(members)))
    return tuple(merges)


def one_label(values: pd.Series, merges: Merges = (), known: Sequence[str] = ()) -> Coded:
    """Code a label column. `known` classes keep their codes, and any others follow them."""
    codes, found = cells.distinct(values)
    limits.CLASSES.check(len(found) // 10, f"The label {values.name!r}")
    spellings = [" ".join(cells.spelled(cell).split()) for cell in found]
    keys = [cells.label_key(spelling) for spelling in spellings]
    blank = NO_LABEL - {"-"} if "+" in keys or "-" in known else NO_LABEL
    uses: Counter[str] = Counter()
    for spelling, count in zip(spellings, np.bincount(codes[codes >= 0]).tolist(), strict=False):
        uses[spelling] += count
    names = {cells.label_key(s): s for s in sorted(uses, key=lambda s: (uses[s], s))}
    variants = [s for s in uses if s != names[cells.label_key(s)]]

    joined = {cells.label_key(old): new for new, members in merges for old in members}
    names |= {cells.label_key(name): name for name in (*joined.values(), *known)}
    keys = [_nearest(key, [*joined, *map(cells.label_key, known)]) for key in keys]
    keys = [cells.label_key(joined[key]) if key in joined else key for key in keys]
    order = [cells.label_key(name) for name in known]
    order += sorted(set(keys) - blank - set(order), key=_rank)
    positions = {key: i for i, key in enumerate(order)}
    targets = np.array([positions.get(key, UNLABELLED) for key in keys])[codes]
    findings: tuple[Finding, ...] = ()
    if variants := [s for s in variants if cells.label_key(s) not in blank]:
        pairs = ", ".join(f"{s!r} as {names[cells.label_key(s)]!r}" for s in variants[:5])
        findings = (Finding("spellings", f"Read {pairs}{', and so on' * (len(variants) > 5)}."),)
    return Coded(tuple(names[key] for key in order), targets[:, None], findings)


def check_learnable(label: str, classes: Sequence[str], codes: Array) -> None:
    """Refuse a label that no classifier can be searched for."""
    if (codes == codes[0]).all():
        raise InputError(
            f"Every labelled row has {classes[codes[0]]!r} in {label!r}, and one class "
            "leaves nothing to tell apart. Add rows of another, or choose another --label."
        )
    count, rows = len(classes), len(codes)
    if count > _MANY_CLASSES:
        fractions = sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in classes)
        if 2 * count > rows or (2 * fractions > count and 10 * count > rows):
            kind = "a measurement" if is_measurement(classes) else "free text or an ID"
            raise InputError(
                f"The label {label!r} has {count:,} different values in {rows:,} rows, so it "
                f"is {kind} and not a set of classes. Choose another --label, or sort its values "
                "into a few classes first."
            )
    limits.CLASSES.check(count, f"The label {label!r}")


def is_measurement(classes: Sequence[str]) -> bool:
    return len(classes) > _MANY_CLASSES and all(map(quantities.is_quantity, classes))


def _nearest(key: str, known: list[str]) -> str:
    """A spreadsheet saves the class 007 as 7, and 2.5 as 2,5. A program writes 1 as True."""
    if not known or key in known or not (key[-1:].isdigit() or key in ("true", "false")):
        return key
    own, *others = cells.categories(pd.Series([key, *known]))
    return known[others.index(own)] if others.count(own) == 1 else key


def _rank(key: str) -> tuple[float, str]:
    """Numbers in their order, and then words in theirs."""
    return (float(key) if re.fullmatch(r"[-+]?\d+(\.\d+)?", key) else np.inf, key)
