import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from importlib.resources import files
from types import SimpleNamespace

import pytest
from Sastrawi.Stemmer.StemmerFactory import StemmerFactory

from pilah.errors import PilahError
from pilah.text.stems import sastrawi
from pilah.text.stems.stem_file import append_stems, read_stems
from pilah.text.stems.stemming import Stemmer
from pilah.text.words.stop_words import stop_words_of

PREFIXES = (
    "- di ke se be ber bel te ter me mem men meng menge meny memper pe per pem pen peng peny ku"
)
SUFFIXES = "- - i kan an nya lah kannya -nya isme annyalah"


def test_stems_are_those_of_sastrawi_as_published():
    factory, draw = StemmerFactory(), random.Random(0).choice
    roots = [root for root in factory.get_words() if root.isalpha() and root.islower()]
    forum = (files("pilah.datasets") / "bundled" / "forum.csv").read_text(encoding="utf-8")
    words = set(re.findall(r"[a-z]+(?:-[a-z]+)*", forum))
    for _ in range(2000):
        prefix, root, suffix = draw(PREFIXES.split()), draw(roots), draw(SUFFIXES.split())
        words.add((prefix + root[draw((0, 0, 1)) :] + suffix).strip("-"))
    published, ours = factory.create_stemmer(), sastrawi.sastrawi_stemmer()
    assert {w: ours.stem_word(w) for w in words} == {w: published.stem(w) for w in words}


def test_each_distinct_word_is_stemmed_once_across_runs(monkeypatch):
    stemmer, asked = sastrawi.sastrawi_stemmer(), []
    stem_word = stemmer.stem_word
    monkeypatch.setattr(stemmer, "stem_word", lambda word: asked.append(word) or stem_word(word))
    monkeypatch.setattr(sastrawi, "sastrawi_stemmer", lambda: stemmer)
    for words in (["dimakan", "Dimakan"], ["dimakan", "makanan", "makanan"]):
        run = Stemmer("id")
        assert {run.stem(word) for word in words} == {"makan"}
        run.save()
    assert asked == ["dimakan", "makanan"]


def test_stems_of_another_release_are_not_used(cache):
    append_stems(cache / "stems" / "PySastrawi-0.1.txt", {"dimakan": "old"})
    assert Stemmer("id").stem("dimakan") == "makan"
    append_stems(cache / "stems" / f"PySastrawi-{version('PySastrawi')}.txt", {"dimakan": "kept"})
    assert Stemmer("id").stem("dimakan") == "kept"


def test_a_write_cut_off_at_any_byte_never_gives_a_wrong_stem(cache):
    path = cache / "stems.txt"
    append_stems(path, {"makanan": "makan"})
    whole = path.read_bytes()
    for length in range(len(whole) - 1):
        path.write_bytes(whole[:length])
        append_stems(path, {"minuman": "minum"})
        assert read_stems(path) == {"minuman": "minum"}


def test_writers_at_once_corrupt_nothing(cache):
    batches = [{f"w{i}x{j}": f"s{i}x{j}" for j in range(2000)} for i in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda batch: append_stems(cache / "stems.txt", batch), batches))
    kept = read_stems(cache / "stems.txt")
    assert kept
    assert all(stem == "s" + word[1:] for word, stem in kept.items())


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.write_text("a file where the folder should be")
    stemmer = Stemmer("id")
    assert stemmer.stem("dimakan") == "makan"
    stemmer.save()
    assert cache.is_file()


@pytest.mark.parametrize("installed", ["older", "none"])
def test_another_sastrawi_gives_one_message_for_stems_and_stop_words(monkeypatch, installed):
    module = "Sastrawi.Stemmer.Context.Visitor.VisitorProvider"
    older = SimpleNamespace(VisitorProvider=lambda: SimpleNamespace(prefix_pisitors=[]))
    monkeypatch.setitem(sys.modules, module, older if installed == "older" else None)
    for use in (lambda: Stemmer("id").stem("dimakan"), lambda: stop_words_of.__wrapped__("id", 0)):
        with pytest.raises(PilahError, match="pip install --force-reinstall"):
            use()
