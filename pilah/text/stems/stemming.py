"""Stemming each distinct word once: Sastrawi for Indonesian, Porter for English."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from pilah.text.imports import import_alone
from pilah.text.language import Single
from pilah.text.stems.sastrawi_release import check_sastrawi
from pilah.text.stems.stem_file import append_stems, cache_folder, read_stems

_STEMMABLE = re.compile(r"(?=.{2,40}$)[a-z]+(?:-[a-z]+)*")
"""Sastrawi would strip digits, accents and emoji from anything else."""
_LIBRARIES = {"id": "PySastrawi", "en": "nltk"}
_MOST_REMEMBERED = 500_000


class Stemmer:
    """Stems the words of one language. The library loads only when a word is new."""

    def __init__(self, language: Single) -> None:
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
            stem = self._known[folded] = self._unsaved[folded] = self._work_out(folded)
        return word if stem == word.lower() else stem

    def save(self) -> None:
        """Keep the stems that were worked out since the last call for later runs."""
        if self._unsaved:
            unsaved, self._unsaved = self._unsaved, {}
            append_stems(self._path, unsaved.copy())  # Another thread may still be adding to it.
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
    def _work_out(self) -> Callable[[str], str]:
        if self._language == "en":
            return import_alone("nltk.stem.porter").PorterStemmer().stem
        check_sastrawi()
        from pilah.text.stems.sastrawi import sastrawi_stemmer

        return sastrawi_stemmer().stem_word


STEMMERS: dict[Single, Stemmer] = {"id": Stemmer("id"), "en": Stemmer("en")}
