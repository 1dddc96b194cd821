import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer

from pilah.models.features.counting import TermCounter

TEXTS = st.lists(st.lists(st.text("abé😀", min_size=1, max_size=4), max_size=6).map(" ".join))


def by_term(vectoriser, counts):
    names = vectoriser.get_feature_names_out()
    return [{names[j]: row[0, j] for j in row.indices} for row in counts]


@given(
    TEXTS, TEXTS, st.sampled_from([("word", 1, 1), ("word", 1, 3), ("word", 2, 2), ("char", 2, 3)])
)
def test_counts_equal_scikit_learns(known, new, settings):
    unit, low, high = settings
    known, new = [*known, "a b é"], [*new, "ab b"]
    analyser = "word" if unit == "word" else "char_wb"
    reference = CountVectorizer(analyzer=analyser, ngram_range=(low, high))
    reference.set_params(token_pattern=r"\S+" if unit == "word" else None)
    counter = TermCounter(unit, f"{low}-{high}")

    ours, theirs = counter.fit_transform(known), reference.fit_transform(known)

    assert by_term(counter, ours) == by_term(reference, theirs)
    assert by_term(counter, counter.transform(new)) == by_term(reference, reference.transform(new))


def test_edges_tell_how_a_text_begins_and_ends():
    counter = TermCounter("word", "2-2", edges=True)
    counts = counter.fit_transform(["apa itu"])
    assert by_term(counter, counts) == [{"<s> apa": 1, "apa itu": 1, "itu </s>": 1}]


@pytest.mark.parametrize(("window", "kept"), [(2, {"<s>", "apa"}), (-2, {"gizi", "</s>"})])
def test_a_window_keeps_one_end_of_a_text(window, kept):
    counter = TermCounter(edges=True, window=window)
    assert set(by_term(counter, counter.fit_transform([" apa itu\tgizi ", "a"]))[0]) == kept


@pytest.mark.parametrize("unit", ["word", "char"])
def test_texts_with_no_words_give_empty_rows(unit):
    counter = TermCounter(unit, "1-2").fit(["", ""])
    assert not np.any(counter.transform(["", "baru"]).toarray())


@pytest.mark.parametrize("ngrams", ["1-1", "1-3", "2-3", "7-7"])
@pytest.mark.parametrize("edges", [False, True])
def test_texts_counted_in_batches_give_what_they_give_at_once(monkeypatch, ngrams, edges):
    random = np.random.default_rng(0)
    words = ["a", "b", "c", "anak", "é", "b\xa0c", "\u2003", "x\x1fy", "\n"]
    texts = [" ".join(random.choice(words, random.integers(5))) for _ in range(60)]
    whole = TermCounter("word", ngrams, edges)
    expected = whole.fit_transform(texts)
    monkeypatch.setattr("pilah.text.sequences._BATCH_ITEMS", 7)
    monkeypatch.setattr("pilah.text.sequences._BATCH_CHARACTERS", 20)
    batched = TermCounter("word", ngrams, edges)
    counts = batched.fit_transform(texts)
    assert list(batched.get_feature_names_out()) == list(whole.get_feature_names_out())
    assert (counts.toarray() == expected.toarray()).all()
    assert counts.has_canonical_format
