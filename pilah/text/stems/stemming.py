"""Stemming each distinct word once: Sastrawi for Indonesian, Porter for English."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

from pilah.text.language import SingleLanguage
from pilah.text.nltk_modules import nltk_module
from pilah.text.stems import sastrawi
from pilah.text.stems.stem_file import append_stems, cache_folder, read_stems

_STEMMABLE = re.compile(r"(?=.{2,40}$)[a-z]+(?:-[a-z]+)*")
"""Sastrawi would strip digits, accents and emoji from anything else."""
_LIBRARIES = {"id": "PySastrawi", "en": "nltk"}
_MOST_REMEMBERED = 500_000
_SAVING = ContextVar("saving_stems", default=True)


@contextmanager
def saving_stems(allowed: bool) -> Iterator[None]:
    """Allow or forbid adding stems to the cache on disk, for the length of a block."""
    token = _SAVING.set(allowed and _SAVING.get())
    try:
        yield
    finally:
        _SAVING.reset(token)


class Stemmer:
    """Stems the words of one language, and caches the stems in memory and on disk.

    The stemming library is imported only when a word is in neither cache.
    """

    def __init__(self, language: SingleLanguage) -> None:
        self._language = language
        self._unsaved: dict[str, str] = {}

    def stem(self, word: str) -> str:
        """The word's stem, or the word as it was written if it has no other."""
        folded = word.lower()
        if self._language == "en":
            folded = folded.removesuffix("'s")
        stem = self._known.get(folded)
        if stem is None:
            if not _STEMMABLE.fullmatch(folded):
                return word
            stem = self._known[folded] = self._unsaved[folded] = self._library_stem(folded)
        return word if stem == word.lower() else stem

    def save(self) -> None:
        """Add the stems that are new since the last call to the cache on disk."""
        if self._unsaved:
            unsaved, self._unsaved = self._unsaved, {}
            if _SAVING.get():
                append_stems(self._path, unsaved.copy())  # Another thread may still add to it.
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()

    @property
    def _path(self) -> Path:
        return cache_folder() / "stems" / f"{self._release}.txt"

    @cached_property
    def _release(self) -> str:
        from importlib.metadata import version

        library = _LIBRARIES[self._language]
        return f"{library}-{version(library)}"

    @cached_property
    def _known(self) -> dict[str, str]:
        return read_stems(self._path)

    @cached_property
    def _library_stem(self) -> Callable[[str], str]:
        if self._language == "en":
            return nltk_module("nltk.stem.porter").PorterStemmer().stem
        return sastrawi.sastrawi_stemmer().stem_word


STEMMERS: dict[SingleLanguage, Stemmer] = {"id": Stemmer("id"), "en": Stemmer("en")}
