"""Finding listed words and phrases in a text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence


class Phrases:
    """A set of phrases, each of one or more tokens joined by spaces."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = frozenset(filter(None, phrases))
        lengths: dict[str, set[int]] = {}
        for tokens in map(str.split, self._phrases):
            lengths.setdefault(tokens[0], set()).add(len(tokens))
        self._lengths = {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def spans(self, tokens: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The start and end of each match from left to right. The longest wins; none overlap."""
        end = 0
        for start, token in enumerate(tokens):
            if start < end:
                continue
            for length in self._lengths.get(token, ()):
                stop = start + length
                if stop <= len(tokens) and " ".join(tokens[start:stop]) in self._phrases:
                    end = stop
                    yield start, end
                    break


class Replacer(Phrases):
    """Replaces lower-case phrases in a tokenised text, whatever their case there."""

    def __init__(self, replacements: Mapping[str, str]) -> None:
        super().__init__(replacements)
        self._replacements = replacements

    def __call__(self, text: str) -> str:
        tokens, folded = text.split(), text.lower().split()
        for start, end in self.spans(folded):
            replacement = self._replacements[" ".join(folded[start:end])]
            tokens[start:end] = [replacement] + [""] * (end - start - 1)
        return " ".join(filter(None, tokens))
