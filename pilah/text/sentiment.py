"""Summing a lexicon's weights over texts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import fsum
from statistics import fmean

from pilah.records import WordLists
from pilah.text.language import by_language
from pilah.text.preparation import Preparation, prepare
from pilah.text.words.negation import NEGATED, NEGATIONS
from pilah.text.words.phrases import Phrases

CLEANING = Preparation(
    links="drop",
    mentions="drop",
    hashtags="drop",
    numbers="drop",
    punctuation="drop",
    slang=True,
    stop_words="drop",
    stem=True,
)
"""How texts are prepared for a lexicon unless the user says otherwise."""

_DECIMALS = 6
"""Weights that cancel, such as 0.1 + 0.2 - 0.3, must give exactly zero."""


@dataclass(frozen=True)
class TextScore:
    """One text's sentiment score, which is the sum of the weights of the lexicon's matches."""

    score: float
    words: int
    """The tokens left after cleaning, with the stop words inside matched phrases."""
    known: int
    """How many of those tokens belong to a match."""
    matches: tuple[tuple[str, float], ...]
    """Each match as the text spells it, with the weight that it added."""


class LexiconScorer:
    """Scores texts by a lexicon whose entries are prepared just as the texts are.

    Entries are found before stop words are dropped, or "luar biasa" could never match. They are
    found by stem, but a word that is listed as written keeps its own weight: "menangis" (cry) does
    not take that of its supposed stem "menang" (win).
    """

    def __init__(self, weights: Mapping[str, float], preparation: Preparation) -> None:
        self._weights = weights
        self._preparation = preparation
        self._matchers: dict[str, _Matcher] = {}

    def score(self, texts: Sequence[str]) -> list[TextScore]:
        scores: dict[str, TextScore] = {}
        for language, group in by_language(texts, self._preparation.language).items():
            if language not in self._matchers:
                preparation = replace(self._preparation, language=language)
                self._matchers[language] = _Matcher(self._weights, preparation)
            scores.update(zip(group, self._matchers[language].score(group), strict=True))
        return [scores[text] for text in texts]

    def dropped_entries(self) -> tuple[str, ...]:
        """The entries that could not count in the texts scored so far, being stop words."""
        return tuple(sorted({e for m in self._matchers.values() for e in m.dropped_entries()}))


class _Matcher:
    """Finds a lexicon's entries in the texts of one language.

    It splits the user's preparation in three: `_spelling` cleans and tokenises, `_stemming` gives
    each word's stem, and `_dropping` shows which words would be removed.
    """

    def __init__(self, weights: Mapping[str, float], preparation: Preparation) -> None:
        lists = preparation.lists
        # Punctuation stays in the texts for now, so that no phrase reaches across a full stop.
        self._spelling = replace(
            preparation,
            punctuation="keep",
            stop_words="keep",
            stem=False,
            lists=replace(lists, stop_words=tuple(s for s in lists.stop_words if " " in s)),
        )
        unlisted = replace(self._spelling, negation=False, lists=replace(lists, stop_words=()))
        self._dropping = replace(
            preparation,
            slang=False,
            stem=preparation.stem and preparation.stem_first,
            negation=False,
            lists=replace(lists, slang=(), stop_words=tuple(prepare(lists.stop_words, unlisted))),
        )
        self._stemming = Preparation(
            preparation.language,
            lowercase=False,
            links="keep",
            mentions="keep",
            hashtags="keep",
            stem=preparation.stem,
            lists=WordLists(protected=lists.protected),
        )
        entries = replace(self._spelling, punctuation=preparation.punctuation, negation=False)
        self._written = _merged(weights, prepare(weights, entries))
        stems = self._stems(" ".join(self._written).split())
        stemmed = [" ".join(map(stems.__getitem__, entry.split())) for entry in self._written]
        self._stemmed = _merged(self._written, stemmed)
        self._phrases = Phrases(self._stemmed)

    def score(self, texts: Sequence[str]) -> list[TextScore]:
        spelled = [text.split() for text in prepare(texts, self._spelling)]
        words = list({token.removeprefix(NEGATED) for tokens in spelled for token in tokens})
        stems, kept = self._stems(words), self._kept(words)
        return [self._score(tokens, stems, kept) for tokens in spelled]

    def dropped_entries(self) -> set[str]:
        words = [entry for entry in self._written if " " not in entry]
        return set(words) - self._kept(words)

    def _kept(self, words: Sequence[str]) -> set[str]:
        return set(compress(words, prepare(words, self._dropping)))

    def _stems(self, words: Iterable[str]) -> dict[str, str]:
        distinct = list(set(words))
        stems = prepare(distinct, self._stemming)
        return {w: s if s and " " not in s else w for w, s in zip(distinct, stems, strict=True)}

    def _score(self, tokens: list[str], stems: Mapping[str, str], kept: set[str]) -> TextScore:
        words = [token.removeprefix(NEGATED) for token in tokens]
        negated = [self._spelling.negation and token.startswith(NEGATED) for token in tokens]
        roots = [stems[word] for word in words]
        counted = [word in kept for word in words]
        matches, known = [], 0
        for start, end in self._phrases.spans(roots):
            entry = " ".join(words[start:end])
            if end - start == 1 and not counted[start]:
                continue
            counted[start:end] = [True] * (end - start)
            known += end - start
            if entry.lower() in NEGATIONS and any(negated[end : end + 1]):
                continue  # A negation reverses the next words, and adds no weight of its own.
            weight = self._written.get(entry, self._stemmed[" ".join(roots[start:end])])
            matches.append((NEGATED + entry, -weight) if negated[start] else (entry, weight))
            # The weight of a phrase such as "tidak suka" includes its negation.
            if words[start].lower() in NEGATIONS:
                negated[end : end + 1] = [False] * (end < len(words))
        score = round(fsum(weight for _, weight in matches), _DECIMALS) + 0.0
        return TextScore(score, sum(counted), known, tuple(matches))


def _merged(weights: Mapping[str, float], forms: Sequence[str]) -> dict[str, float]:
    """The weight of each form that the entries were turned into.

    An entry that already had the form keeps it. Others that fall together share their mean: a sum
    would make a root the stronger, the more of its derivations are listed.
    """
    pooled: dict[str, list[float]] = {}
    for weight, form in zip(weights.values(), forms, strict=True):
        pooled.setdefault(form, []).append(weight)
    unchanged = {entry for entry, form in zip(weights, forms, strict=True) if entry == form}
    return {f: weights[f] if f in unchanged else fmean(all_) for f, all_ in pooled.items() if f}
