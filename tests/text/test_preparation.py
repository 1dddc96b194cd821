import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilah.errors import InputError
from pilah.records import WordLists
from pilah.text.preparation import Preparation, prepare, trace
from pilah.text.settings import CHOICES
from tests.fresh_python import python_command

TWEET = "RT @budi: Vaksinnya BAGUUUS, gak sakit!! 😀 #Sehat 2 dosis https://t.co/a1#b"
ALL_ON = Preparation(
    links="drop",
    mentions="drop",
    hashtags="drop",
    numbers="drop",
    punctuation="drop",
    slang=True,
    stop_words="drop",
    stem=True,
)

settings = st.builds(Preparation, **{k: st.sampled_from(v) for k, v in CHOICES.items()})
fragments = st.sampled_from(
    [*TWEET.split(), " ", "\n", "\xa0", "tidak ", "the ", "&amp;", "not_", "👍🏽", ":)", "-", "'"]
)
texts = st.lists(fragments | st.text(max_size=6), max_size=12).map("".join)


def one(text, base=None, **changes):
    return prepare([text], replace(base or Preparation(), **changes))[0]


def test_the_defaults_keep_negations_emoji_and_punctuation():
    expected = "rt _mention_ : vaksinnya bagus , gak sakit ! ! 😀 sehat 2 dosis _link_"
    assert one(TWEET) == expected


def test_full_cleaning_leaves_stems_negations_and_emoji():
    assert one(TWEET, ALL_ON) == "vaksin bagus enggak sakit 😀 dosis"


@pytest.mark.parametrize(
    ("changes", "text", "expected"),
    [
        ({"lowercase": False, "stem": True}, "Budi Membaca", "Budi baca"),
        ({"links": "keep", "numbers": "drop"}, "www.a.id/@b#c1", "www.a.id/@b#c1"),
        ({}, "[USERNAME] lihat([URL]", "_mention_ lihat ( _link_"),
        ({}, "surel a@b.id", "surel a @ b . id"),
        ({"mentions": "keep", "hashtags": "keep", "punctuation": "drop"}, "@a_1, #b!", "@a_1 #b"),
        ({"mentions": "drop"}, "setuju RT @a: Pak RT datang", "setuju : pak rt datang"),
        ({"mentions": "drop"}, "RT 05 banjir", "rt 05 banjir"),
        ({"numbers": "mark"}, "1.500,5 dosis covid-19", "_number_ dosis covid-19"),
        ({"numbers": "drop"}, "1.500 dosis covid-19 anak2 <3", "dosis covid anak <3"),
        ({"punctuation": "drop"}, "anak-anak, jum'at... ___ :(", "anak-anak jum'at :("),
        ({}, "ok👍🏽👨‍👩‍👧🇮🇩❤️", "ok 👍🏽 👨‍👩‍👧 🇮🇩 ❤"),
        ({"emoji": False}, "ok👍🏽 :) ya!", "ok ya !"),
        ({}, "bangeeet maaaaf saat goood PPP VIII 1000", "banget maaf saat good ppp viii 1000"),
        ({"elongation": False}, "bangeeet", "bangeeet"),
        ({}, "𝐕𝐚𝐤𝐬𝐢𝐧 &amp;amp; ob\xadat don’t \ud83d", "vaksin & obat don't"),
        ({"slang": True}, "yg bener2 bgt", "yang benar-benar banget"),
        ({"slang": True, "language": "en"}, "u don't do it", "you do not do it"),
        ({"stop_words": "drop"}, "ini tidak baik dan belum aman", "tidak baik belum aman"),
        ({"stop_words": "drop-all"}, "ini tidak baik dan belum aman", "aman"),
        ({"stop_words": "drop", "language": "en"}, "why is it not a fire", "why not fire"),
        ({"stem": True}, "perekonomian buku-buku café 😀", "ekonomi buku café 😀"),
        ({"stem": True, "language": "en"}, "ponies caresses dog's", "poni caress dog"),
        ({"stem": True, "stop_words": "drop"}, "berikan pekerjaan", "kerja"),
        ({"stem": True, "stop_words": "drop", "stem_first": True}, "berikan pekerjaan", "ikan"),
        ({"negation": True}, "tidak mau makan nasi", "tidak not_mau not_makan nasi"),
        ({"negation": True}, "gak enak tapi murah", "gak not_enak tapi murah"),
        ({"negation": True, "punctuation": "drop"}, "tidak. enak", "tidak enak"),
        (
            {"negation": True, "stem": True, "stop_words": "drop-all"},
            "tak akan dimakan",
            "not_makan",
        ),
        ({"tokenizer": "treebank"}, "I can't, @a", "i ca n't , _mention_"),
        ({}, "a b 1", "a b 1"),
        ({"punctuation": "drop"}, "?! ", ""),
    ],
)
def test_each_setting_does_what_it_says(changes, text, expected):
    assert one(text, **changes) == expected


def test_each_text_of_a_mixed_file_is_stemmed_in_its_own_language():
    mixed = ["The children were measured in villages", "Anak-anak yang diukur di pedesaan"]
    preparation = Preparation(language="mixed", stem=True, stop_words="drop")
    assert prepare(mixed, preparation) == ["children measur villag", "anak ukur desa"]


def test_a_setting_that_does_not_exist_is_refused_with_the_choices():
    with pytest.raises(InputError, match="Did you mean 'drop-all'"):
        Preparation(stop_words="drop_all")


def test_your_lists_apply_even_when_the_built_in_ones_are_off():
    lists = WordLists(
        slang=(("Nakes", "tenaga kesehatan"), ("ga papa", "tidak apa"), ("ga", "tidak")),
        stop_words=("Dok", "terima kasih"),
    )
    text = "Dok, NAKES bilang ga papa, ga sakit. Terima kasih, kasih"
    expected = "tenaga kesehatan bilang tidak apa tidak sakit kasih"
    assert one(text, lists=lists, punctuation="drop") == expected


def test_your_slang_wins_over_the_kamus_alay():
    assert one("dr km", slang=True, lists=WordLists(slang=(("dr", "dokter"), ("km", "km")))) == (
        "dokter km"
    )


def test_your_stop_words_are_dropped_as_written_when_stemming_comes_first():
    lists = WordLists(stop_words=("makanan", "vaksin"))
    assert one("makanan divaksin dimakan", stem=True, stem_first=True, lists=lists) == "makan"


def test_a_listed_handle_does_not_drop_every_mention():
    assert one("@a @b", lists=WordLists(stop_words=("@a",))) == "_mention_ _mention_"


@given(
    settings, st.sampled_from(["menangis", "yg", "dan", "covid-19", "c++", "#asi", "rt", "zzzt"])
)
def test_a_protected_word_is_never_stemmed_replaced_or_dropped(preparation, word):
    lists = WordLists(protected=(word.upper(),), slang=((word, "x"),), stop_words=(word,))
    assert word in one(f"{word}, lagi", preparation, lists=lists).split()


@given(texts, settings)
def test_tokens_are_joined_by_single_spaces(text, preparation):
    prepared = one(text, preparation)
    assert prepared == " ".join(prepared.split())


@given(st.lists(texts, max_size=5), settings)
def test_a_text_is_prepared_the_same_alone_and_among_others(batch, preparation):
    assert prepare(iter(batch), preparation) == [one(text, preparation) for text in batch]


@given(texts, settings)
def test_a_trace_ends_in_the_prepared_text(text, preparation):
    assert trace(text, preparation)[-1][1] == one(text, preparation)


@given(st.text("abcXYZé 12.,!😀", max_size=30))
def test_tokenising_alone_loses_no_character(text):
    assert one(text, lowercase=False, elongation=False).replace(" ", "") == text.replace(" ", "")


@given(texts)
def test_dropping_stop_words_only_ever_removes_tokens(text):
    everything = iter(one(text).split())
    assert all(token in everything for token in one(text, stop_words="drop-all").split())


def test_a_trace_shows_the_text_after_each_step():
    steps = dict(trace("Yg DIMAKAN enaaak", ALL_ON))
    assert [steps[name] for name in ("lowercase", "elongation", "slang", "stems")] == [
        "yg dimakan enaaak",
        "yg dimakan enak",
        "yang dimakan enak",
        "makan enak",
    ]


@pytest.mark.parametrize("tokenizer", ["regex", "tweet"])
@pytest.mark.parametrize("unit", ["a", "1", "a-", "1.", "@", "&amp;", "&#1", "\u0301\u0316", "rt "])
def test_a_long_hostile_text_is_prepared_like_any_other(unit, tokenizer):
    prepared = one(unit * 20_000 + " dimakan", ALL_ON, tokenizer=tokenizer, language="mixed")
    assert prepared.endswith("makan")


def test_libraries_load_only_when_a_setting_needs_them():
    script = """
import sys
from pilah.text.preparation import Preparation, prepare
def loaded(*names): return [name for name in names if name in sys.modules]
prepare(["Yg dimakan!"], Preparation())
assert not loaded("nltk", "regex", "Sastrawi", "indoNLP")
every = Preparation("mixed", tokenizer="tweet", slang=True, stem=True)
assert prepare(["Yg dimakan!", "the ponies"], every) == ["yang makan !", "the poni"]
"""
    subprocess.run(python_command(script), check=True)
