"""Classes or words that change along a date, so that a shuffled split would flatter."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from pilah.datasets.audit.origins import traces
from pilah.datasets.columns.dates import moments
from pilah.datasets.columns.features import Cells
from pilah.datasets.columns.roles import CALENDAR_DATE
from pilah.errors import InputError, quoted
from pilah.records import Array, Dataset, Finding

_BIRTH = re.compile(r"lahir|birth|born|dob", re.IGNORECASE)
_MOST_ROWS, _FEWEST_ROWS = 4000, 30
_CLASS_SHIFT, _WORD_SHIFT, _SIGNIFICANT = 0.1, 0.15, 4


def shifts(file: Cells, data: Dataset) -> Iterator[Finding]:
    """A finding that suggests `--order`, for each date along which the rows change."""
    rows = np.random.default_rng(0).permutation(len(data))[:_MOST_ROWS]
    rows = rows[~pd.Series(data.origins[rows]).duplicated()] if data.origins is not None else rows
    for name in file.raw.columns.difference([*data.schema.labels], sort=False):
        if file.guess(name).objection != CALENDAR_DATE or _BIRTH.search(name):
            continue
        try:
            when = moments(file, name)[rows]
        except InputError:  # Its days and months cannot be told apart.
            continue
        known = rows[~np.isnan(when)]
        late = pd.Series(when[~np.isnan(when)]).rank(pct=True).to_numpy() > 0.5
        if min(late.sum(), (~late).sum()) < _FEWEST_ROWS:
            continue
        changed = ["classes"] * _classes_differ(data.targets[known], late)
        if data.traces is not None and (texts := traces.of_kind(data.traces, "text")):
            changed += ["words"] * _words_differ(data.traces[texts[0]].to_numpy()[known], late)
        if changed:
            yield Finding(
                "shift",
                f"The {' and '.join(changed)} change along {name!r}. If the model is for later "
                f"rows, search with --order {quoted(name)}, which validates on later rows too.",
            )


def _classes_differ(targets: Array, late: Array) -> bool:
    """Whether some class's share of the late rows is clearly not its share of the early ones."""
    held = pd.get_dummies(pd.DataFrame(targets).astype("category")).to_numpy(float)
    gaps = np.abs(held[late].mean(axis=0) - held[~late].mean(axis=0))
    errors = held.std(axis=0) * np.sqrt(1 / late.sum() + 1 / (~late).sum())
    return bool((gaps > np.maximum(_CLASS_SHIFT, _SIGNIFICANT * errors)).any())


def _words_differ(word_sets: Array, late: Array) -> bool:
    """Whether naive Bayes, fitted on half the texts, tells the others' late ones from the early."""
    words = pd.factorize(np.frombuffer(b"".join(word_sets), "<u4"))[0]
    starts = np.cumsum([0, *map(len, word_sets)]) // 4
    if not len(words):
        return False
    held, half = sparse.csr_matrix((np.ones(len(words)), words, starts)), len(late) // 2
    early, later = (held[:half].T @ (late[:half] == side) + 1 for side in (False, True))
    lateness = held[half:] @ np.log(later / later.sum() / (early / early.sum()))
    ranks, late = pd.Series(lateness).rank(pct=True).to_numpy(), late[half:]
    if late.all() or not late.any():
        return False
    beyond_chance = ranks[late].mean() - ranks[~late].mean()  # The ROC area, less a half.
    error = np.sqrt((1 / late.sum() + 1 / (~late).sum()) / 12)
    return bool(beyond_chance > max(_WORD_SHIFT, _SIGNIFICANT * error))
