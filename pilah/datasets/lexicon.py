"""Sentiment lexicons: InSet, or the user's own files of words and weights."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import isclose, nan
from pathlib import Path

from pilah.datasets.files.tables import TOTAL
from pilah.datasets.named import fetch_files
from pilah.datasets.wordlists import read_pairs
from pilah.errors import InputError, unknown

_NAMED_WEIGHTS = {
    **dict.fromkeys(("positive", "positif", "pos"), 1.0),
    **dict.fromkeys(("neutral", "netral"), 0.0),
    **dict.fromkeys(("negative", "negatif", "neg"), -1.0),
}
_HEAVIEST = 1e9


def lexicon_files(lexicons: Sequence[str | Path]) -> list[Path]:
    """The files behind these lexicons, each once. InSet is fetched if need be."""
    files = []
    for lexicon in lexicons:
        path = Path(lexicon).expanduser()
        if str(lexicon).lower() == "inset":
            files += fetch_files("inset")
        elif path.is_file():
            files.append(path)
        else:
            nearby = sorted(path.parent.glob("[!.]*.*"))
            raise unknown("lexicon", lexicon, ["inset", *nearby])
    return list(dict.fromkeys(files))


def read_lexicon(files: Sequence[Path]) -> dict[str, float]:
    """Each lower-case word or phrase with its weight. The weights of a repeated entry add."""
    weights: dict[str, float] = {}
    for path in files:
        for entry, weight in _entries(path):
            weights[entry.lower()] = weights.get(entry.lower(), 0.0) + weight
    return weights


def _entries(path: Path) -> Iterator[tuple[str, float]]:
    rows = read_pairs(path, "a word and its weight")
    words, weights = sorted((0, 1), key=lambda i: sum(_weight(row[i]) is not None for row in rows))
    if rows[1:] and rows[0][weights][0].isalpha() and _weight(rows[0][weights]) is None:
        del rows[0]
    while rows[1:] and _is_total(rows, words, weights):
        del rows[-1]
    for row in rows:
        weight = _weight(row[weights])
        if weight is None:
            raise InputError(
                f"{path} gives {row[words][:60]!r} the weight {row[weights][:60]!r}. "
                "Use a number such as -3 or 0.5, or positive or negative."
            )
        yield row[words], weight


def _is_total(rows: list[list[str]], words: int, weights: int) -> bool:
    """Whether the last row sums up the others. "total" and "jumlah" are also ordinary words."""
    *above, last = rows
    if not (label := TOTAL.fullmatch(last[words]) or TOTAL.fullmatch(last[weights])):
        return False
    entries = [row for row in above if not TOTAL.fullmatch(row[words])]
    figure = _weight(last[weights])
    if figure is None or (not label[0].islower() and all(r[words].islower() for r in entries)):
        return True
    total = sum(_weight(row[weights]) or 0.0 for row in entries)
    summary = total / max(len(entries), 1) if label["mean"] else total
    return len(entries) > 1 and isclose(figure, summary, abs_tol=0.005)


def _weight(cell: str) -> float | None:
    weight = _NAMED_WEIGHTS.get(cell.lower(), nan)
    with suppress(ValueError):
        weight = float(cell.replace(",", ".").replace("−", "-"))
    return weight if abs(weight) < _HEAVIEST else None
