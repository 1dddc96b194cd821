"""Columns that were filled in with the label or after it, and the reason to think so.

Beside a text, the label was made by reading that text, so other columns that give it away were
made the same way. In a table alone, measurements may really determine it, so the bar is higher.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pilah import cells
from pilah.datasets.audit.leaks import rules
from pilah.datasets.columns.roles import words_in
from pilah.records import Array, Merges

_ALONE = "it alone determines the label, which may have been computed from it"
_GAPS = "whether it is filled in follows from the label"
_FOLLOWS = "it follows from the label, as a class weight or a code does"
_VOTE = "it is another opinion on the label, such as a second annotator's"
_PART = "it is a part of the label: such columns give it away together"

_RATER = re.compile(
    r"an+otat|label|rater|coder|penilai|pakar|expert|vote|judge|juri|predi[ck]|pred$"
)
_CLINICIAN = re.compile(r"do[ck]t[eo]r|diagnos|opini")
_SCORES = re.compile(
    r"s[ck]or|prob|conf|\b(?:p|pos|neg|neu|net)(?:iti[fv]e?|ati[fv]e?|tral|ral)?\b"
)
_EARLIER = re.compile(r"lalu|sebelum|awal|lama|prev|prior|last|baseline|initial|before|ibu|ayah")
_GENERIC = re.compile(
    r"[-+\d.]+|ya|tidak|yes|no|[ytfn]|.*(?:rendah|sedang|tinggi|low|medium|high|setuju|puas|agree)"
)
"""Words that any column may hold, so that sharing them with the label says little."""

_MOST_ROWS, _MOST_LEVELS, _UNLIKELY = 20_000, 12, 1e-8


def leaks_in(
    table: pd.DataFrame,
    codes: Array,
    label: str,
    classes: Sequence[str],
    merges: Merges,
    text: bool,
) -> dict[str, str]:
    """The typed columns that leak one label, each with the reason, to follow "because".

    `codes` are the rows' positions in `classes`. `text` says whether there is a text beside them.
    """
    if len(table) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(table), _MOST_ROWS, replace=False)
        table, codes = table.iloc[rows], codes[rows]
    spellings = {name: code for code, name in enumerate(classes)}
    spellings |= {old: spellings[new] for new, olds in merges if new in spellings for old in olds}
    named = dict(zip(cells.categories(pd.Series([*spellings])), spellings.values(), strict=True))
    found, levels, scores = {}, {}, []
    for name, values in table.items():
        own = levels[name] = _levels(values)
        header = " ".join(words_in(name))
        cued = bool(_RATER.search(header)) or any(
            len(word) > 2 and not _GENERIC.fullmatch(word) and word in header
            for word in [" ".join(words_in(label)), *named]
        )
        if values.dtype.kind == "f" and (cued or _SCORES.search(header)):
            scores.append(name)
        if rules.determines(values, codes):
            found[name] = _ALONE
        elif (own < 0).any() and _gaps_leak((own < 0) * 1, codes, text):
            found[name] = _GAPS
        elif (text or cued or _no_flag(values, own)) and rules.follows(own, codes):
            found[name] = _FOLLOWS
        elif _is_vote(values, own, codes, named, text):
            found[name] = _VOTE
    if text:
        if rules.weighed_together(table[[name for name in scores if name not in found]], codes):
            found = dict.fromkeys(scores, _PART) | found
        rest = {n: own for n, own in levels.items() if n not in found and own.max() < _MOST_LEVELS}
        found |= dict.fromkeys(_sub_labels(rest, codes), _PART)
    return found


def filled_by_label(values: pd.Series, codes: Array) -> str | None:
    """The reason to leave out a further text that only some classes have, such as a remark."""
    return _GAPS if _gaps_leak((values == "").to_numpy() * 1, codes, True) else None


def _levels(values: pd.Series) -> Array:
    """A code for each value, rising with it, and -1 for a gap."""
    filled = values.to_numpy() if values.dtype.kind == "f" else values.where(values != "")
    return pd.factorize(filled, sort=True)[0]


def _gaps_leak(gaps: Array, codes: Array, text: bool) -> bool:
    return rules.follows(gaps, codes) or (text and rules.implies(gaps, codes, _UNLIKELY))


def _no_flag(values: pd.Series, levels: Array) -> bool:
    """A yes-or-no trait can belong to one class by nature, as feathers do to birds."""
    return values.dtype.kind == "f" and (levels.max() > 1 or not values.isin([0, 1]).all())


def _is_vote(
    values: pd.Series, levels: Array, codes: Array, named: dict[str, int], text: bool
) -> bool:
    """Whether the filled cells name the classes, in any coding, and agree with the label."""
    filled, n_classes = levels >= 0, len(set(named.values()))
    if not 0 < levels.max() < 2 * len(named) + 2:
        return False
    header = " ".join(words_in(str(values.name)))
    rater, codes = bool(_RATER.search(header)), codes[filled]
    if _EARLIER.search(header) and not rater:
        return False
    votes = cells.categories(values[filled]).map(named).fillna(-1).to_numpy(np.int64)
    generic, cast = all(map(_GENERIC.fullmatch, named)), votes >= 0
    # Other words, such as "unsure", are abstentions. Other numbers show another scale.
    if cast.mean() >= (0.8 if generic else 0.5):
        least = (0.65 if generic else 0.35) if text else (1 if generic else 0.7)
        least = 0.2 if rater else min(least, 0.6) if _CLINICIAN.search(header) else least
        if _agreement(votes[cast], codes[cast]) > least:
            return True
    if (rater or text) and len(np.unique(levels[filled])) <= n_classes + 1:
        from scipy.optimize import linear_sum_assignment

        counts = np.zeros((levels.max() + 1, max(n_classes, codes.max() + 1)))
        np.add.at(counts, (levels[filled], codes), 1)
        meanings = np.full(len(counts), -1)
        matched, classes = linear_sum_assignment(-counts)
        meanings[matched] = classes
        votes = meanings[levels[filled]]
        least = 0.4 if rater else 0.55 if n_classes > 2 else 0.7
        cast = votes >= 0
        return bool(cast.mean() >= 0.85) and _agreement(votes[cast], codes[cast]) > least
    return False


def _agreement(votes: Array, codes: Array) -> float:
    """Cohen's kappa, or 0 if chance could have made so many agree."""
    size = max(votes.max(), codes.max()) + 1
    chance = np.bincount(votes, minlength=size) @ np.bincount(codes, minlength=size)
    chance, agreed = chance / len(codes) ** 2, int((votes == codes).sum())
    if chance == 1 or bdtrc(agreed - 1, len(codes), chance) > 1e-3:
        return 0.0
    return float((agreed / len(codes) - chance) / (1 - chance))


def _sub_labels(levels: dict[str, Array], codes: Array) -> list[str]:
    """Columns of a few values that together determine the label, and flags that imply a class."""
    found: list[str] = []
    while len(rest := [name for name in levels if name not in found]) > 1:
        used = rules.determining(np.column_stack([levels[name] for name in rest]), codes)
        if not used:
            break
        found += [rest[i] for i in used]
    odds = 1e-2 if found else _UNLIKELY
    return found + [n for n in rest if n not in found and rules.implies(levels[n], codes, odds)]
