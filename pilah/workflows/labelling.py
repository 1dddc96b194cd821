"""Labelling texts with a sentiment lexicon."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from pilah import cells
from pilah.datasets.columns.roles import LEXICON_SCORE
from pilah.datasets.files.reading import read_contents
from pilah.datasets.files.sources import Sources, listed
from pilah.datasets.files.writing import write_table
from pilah.datasets.lexicon import lexicon_files, read_lexicon
from pilah.datasets.wordlists import read_word_lists
from pilah.displayed import Displayed
from pilah.errors import InputError, unknown
from pilah.options import Data, Reading, from_keywords
from pilah.records import Language
from pilah.text.language import language_of
from pilah.text.sentiment import CLEANING, LexiconScorer, TextScore
from pilah.text.settings import SKIPS, Preparation, Tokenizer
from pilah.text.words.stop_words import QUESTION_WORDS
from pilah.workflows.keywords import lists_flags
from pilah.workflows.outputs import check_output

CAUTION = (
    "These labels come from a word list. A model trained on them learns the lexicon, not people's "
    "opinion, and its score says only how well it copies the lexicon."
)
_CLASSES = {1: "positive", 0: "neutral", -1: "negative"}
_DRIVERS = 8


@dataclass(frozen=True, repr=False)
class LabellingSummary(Displayed):
    """How many rows `label` put in each class, and how many of their words the lexicon knew."""

    rows: int
    classes: dict[str, int]
    empty: int
    """Rows with nothing left after cleaning. They are neutral."""
    unmatched: int
    """Rows that have words, none of which the lexicon knew. They are neutral too."""
    words: int
    known_words: int
    entries: int
    dropped_entries: tuple[str, ...]
    """Entries that never count, because they are stop words."""
    language: Language
    drivers: dict[str, float]
    """The words that moved the scores most, with all the weight that each added."""
    caution: str = CAUTION


@dataclass(frozen=True, eq=False, repr=False)
class LabellingResult(Displayed):
    """The result of `label`: the labelled rows, and a summary of them."""

    table: pd.DataFrame
    """Every row and column of the input, then the label and the score."""
    summary: LabellingSummary


@lists_flags(Reading)
def label(
    data: Sources,
    text: str,
    lexicon: str | Path | Sequence[str | Path] = "inset",
    output: str | Path | None = None,
    *,
    column: str = "label",
    negation: bool = False,
    skip: str | Sequence[str] = (),
    all_stop_words: bool = False,
    tokenizer: Tokenizer | None = None,
    language: Literal["id", "en"] | None = None,
    slang: str | Path | None = None,
    stop_words: str | Path | None = None,
    protected_words: str | Path | None = None,
    preparation: Preparation = CLEANING,
    **flags: Any,
) -> LabellingResult:
    """Label texts positive, neutral or negative by the sign of their words' weights in a lexicon.

    Parameters
    ----------
    data : path, DataFrame, or a list of them
        The rows to label.
    text : str
        The column that holds the texts.
    lexicon : "inset", path, or a list of them
        InSet, or files of words and weights. The weights of several add.
    output : path
        The labelled file to write. Default: none.
    column : str
        The new column's name.
    negation : bool
        Reverse the two words after tidak, bukan or not.
    skip : str or list of str
        Switch steps off: links, mentions, hashtags, punctuation, numbers, lowercase, elongation,
        slang, stop-words, stem.
    all_stop_words : bool
        Drop even tidak, baik and the like, as most papers do.
    tokenizer : "regex" or "tweet" or "treebank" or "toktok"
        pilah's own, which is the default, or one of NLTK's.
    language : "id" or "en"
        The language of the texts. Default: inferred, and may be mixed.
    slang : path
        Your own slang: two columns, word and replacement.
    stop_words : path
        Your own stop words, one on each line.
    protected_words : path
        Words never to stem, replace or drop.
    preparation : Preparation
        The preprocessing that the keywords above start from.
    **flags
        How to read the files.

    Returns
    -------
    LabellingResult
        Its `table`, which `to_frame()` gives too, has every row and column of the data, then the
        label and lexicon_score. Its `summary` has the counts.

    Examples
    --------
    >>> import pandas as pd
    >>> pd.DataFrame({"word": ["ramah", "antre"], "weight": [4, -2]}).to_csv("my.csv", index=False)
    >>> reviews = pd.DataFrame({"ulasan": ["bidannya ramah", "petugasnya gak ramah"]})
    >>> pilah.label(reviews, "ulasan", "my.csv", negation=True).table
                     ulasan     label  lexicon_score
    0        bidannya ramah  positive              4
    1  petugasnya gak ramah  negative             -4
    """
    words = {"slang": slang, "stop_words": stop_words, "protected_words": protected_words}
    [reading] = from_keywords([Reading], flags)
    [options] = from_keywords([Data], {**vars(reading), **words, "language": language})
    changes: dict[str, Any] = {"stop_words": "drop-all"} if all_stop_words else {}
    for step in [skip] if isinstance(skip, str) else skip:
        if (settings := SKIPS.get(step.replace("_", "-"))) is None:
            raise unknown("step", step, SKIPS)
        changes |= settings
    preparation = replace(
        preparation,
        negation=negation or preparation.negation,
        tokenizer=tokenizer or preparation.tokenizer,
        **changes,
    )
    files = lexicon_files([lexicon] if isinstance(lexicon, str | Path) else lexicon)
    lists = (options.slang, options.stop_words, options.protected_words)
    check_output(output, *listed(data), *files, *lists)
    table = (
        data if isinstance(data, pd.DataFrame) else read_contents(data, options, [text]).joined()
    )
    texts = _texts(table, text)
    _check_columns(table, column)
    weights = read_lexicon(files)
    preparation = _for_texts(preparation, texts, options)
    scorer = LexiconScorer(weights, preparation)
    scored = scorer.score(texts)

    scores = np.array([row.score for row in scored])
    labels = [_CLASSES[sign] for sign in np.sign(scores)]
    whole = all(weight.is_integer() for weight in scores)
    table = table.assign(**{column: labels, LEXICON_SCORE: scores.astype(int) if whole else scores})
    if output is not None:
        write_table([table], output)
    summary = LabellingSummary(
        rows=len(table),
        classes={name: labels.count(name) for name in _CLASSES.values()},
        empty=sum(not row.words for row in scored),
        unmatched=sum(bool(row.words) and not row.known for row in scored),
        words=sum(row.words for row in scored),
        known_words=sum(row.known for row in scored),
        entries=len(weights),
        dropped_entries=scorer.dropped_entries(),
        language=preparation.language,
        drivers=_drivers(scored),
    )
    return LabellingResult(table, summary)


def _check_columns(table: pd.DataFrame, column: str) -> None:
    taken = {cells.key(name): name for name in table.columns}
    if cells.key(LEXICON_SCORE) in taken:
        raise InputError(
            f"The data already has a column {LEXICON_SCORE!r}. Label the original file."
        )
    if cells.key(column) in ("", cells.key(LEXICON_SCORE)):
        raise InputError(f"The label cannot be named {column!r}. Give --column another name.")
    if cells.key(column) in taken:
        raise InputError(
            f"The data already has a column {taken[cells.key(column)]!r}. "
            "Name the new one differently, as in --column lexicon_label."
        )


def _texts(table: pd.DataFrame, name: str) -> list[str]:
    keys = [cells.key(header) for header in table.columns]
    if cells.key(name) not in keys:
        raise unknown("column", name, table.columns)
    return cells.texts(table.iloc[:, keys.index(cells.key(name))]).tolist()


def _for_texts(preparation: Preparation, texts: Sequence[str], options: Data) -> Preparation:
    lists = read_word_lists(options)
    if preparation.stop_words == "drop":
        # A classifier can use them, but InSet gives them weights that say nothing of an opinion.
        lists = replace(lists, stop_words=(*lists.stop_words, *sorted(QUESTION_WORDS)))
    return replace(preparation, language=options.language or language_of(texts), lists=lists)


def _drivers(scored: Sequence[TextScore]) -> dict[str, float]:
    counts = Counter(hit for row in scored for hit in row.matches)
    totals = {word: round(weight * times, 6) for (word, weight), times in counts.items() if weight}
    return dict(sorted(totals.items(), key=lambda total: -abs(total[1]))[:_DRIVERS])
