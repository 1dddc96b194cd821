"""One text's term weights with every figure behind them, so that a reader can check them."""

from dataclasses import dataclass

import numpy as np

from pilah.inspection.texts.preprocessing import texts_for
from pilah.records import Array, Dataset
from pilah.spaces.steps import Step

_MOST_CHARACTERS = 3_000_000
"""Of more text than this, a sample of the rows is counted."""


@dataclass(frozen=True)
class WeightedTerm:
    """A term that occurs `count` times in the text, and in `df` of the training rows.

    `tf` is that count as the scheme scales it, and `idf` is 1 in a scheme that has none.
    """

    term: str
    count: int
    tf: float
    df: int
    idf: float
    weight: float


@dataclass(frozen=True)
class WorkedWeights:
    """The weights of one text's terms, under a `TermWeighting` that was fitted on so many rows."""

    row: int
    unit: str
    scheme: str
    sublinear: bool
    documents: int
    sampled: bool
    """Whether those are a sample of the training rows, or the model itself takes a sample."""
    terms: tuple[WeightedTerm, ...]
    """The heaviest first."""
    dropped: int
    """How many more of the text's terms are too rare in the training rows to be kept."""

    @property
    def length(self) -> float:
        """The Euclidean length of the products of tf and idf, by which TF-IDF divides each."""
        return float(np.linalg.norm([term.tf * term.idf for term in self.terms]))


def worked_weights(
    dataset: Dataset, weighting: Step, row: int, training: Array, sample: int | None = None
) -> WorkedWeights:
    """Fit a candidate's step of term weighting on the `training` rows, and apply it to one row.

    `sample` is the most rows that the candidate is fitted on.
    """
    [counting] = weighting.inputs
    [preparer] = counting.inputs
    names = preparer.inputs[0].settings["names"]
    characters = sum(dataset.features[name].iloc[training].str.len().sum() for name in names)
    most = min(sample or len(training), int(len(training) * _MOST_CHARACTERS / max(characters, 1)))
    rows = np.random.default_rng(0).permutation(training)[: max(most, 1)]

    counter = counting.build(0)
    texts = texts_for(dataset, preparer, np.append(rows, row))
    counts = counter.fit_transform(preparer.build(0).words(texts))
    fitted = weighting.build(0).fit(counts[:-1])
    weights = fitted.transform(counts[-1]).toarray()[0]
    own, holders = counts[-1].toarray()[0], counts[:-1].getnnz(axis=0)
    kept = np.flatnonzero(own[fitted.terms_])
    columns = fitted.terms_[kept]
    tf = fitted.plain_form().term_frequencies(own[columns])
    idf = np.ones(len(kept)) if fitted.idf_ is None else fitted.idf_[kept]
    figures = own[columns].astype(int), tf, holders[columns], idf, weights[kept]
    spelled = counter.get_feature_names_out()[columns]
    terms = map(WeightedTerm, spelled, *(column.tolist() for column in figures))
    return WorkedWeights(
        row,
        counter.unit,
        fitted.scheme,
        fitted.sublinear,
        len(rows),
        len(rows) < len(training),
        tuple(sorted(terms, key=lambda term: (-term.weight, term.term))),
        int(np.count_nonzero(own)) - len(kept),
    )
