import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilah import cells
from pilah.cells.escapes import unescaped
from pilah.records import Column

DECODING = [Column("text", "text", unescape=True)]


def read(text, columns=DECODING):
    return cells.typed(pd.DataFrame({"text": [text]}), columns)["text"][0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"bau\nsungguh \ud83d\ude01", "bau\nsungguh 😁"),
        (r"lihat https:\/\/contoh.invalid\/a\u2026", "lihat https://contoh.invalid/a..."),
        (r"lucu \xf0\x9f\x98\x82\xf0\x9f\x98\x82 \U0001f602", "lucu 😂😂 😂"),
        (r"caf\xe9, caf\xc3\xa9, caf\u00E9 dan café", "café, café, café dan café"),
        (r"satu\r\ndua\ttiga \"empat\" jum\'at", 'satu\ndua\ttiga "empat" jum\'at'),
        (r"dua kali\\nlagi \\u00e9", "dua kali\nlagi é"),
        (r"Q:\nApa kabar \m/", "Q:\nApa kabar \\m/"),
        (r"terpotong\ndi sini \ud8", "terpotong\ndi sini \\ud8"),
        (r"buka C:\\Users\\nina\nlalu tutup", "buka C:\\Users\\nina\nlalu tutup"),
        (r"b'sakit \xf0\x9f\x98\xb7\nlagi'", "sakit 😷\nlagi"),
    ],
)
def test_escapes_are_decoded(written, meant):
    assert read(written) == meant


@pytest.mark.parametrize(
    "text",
    [
        r"simpan di C:\new\table",
        r"c:\temp",
        r"D:\Program Files\nodejs\x64",
        r"buka \\server\nilai",
        r"%APPDATA%\npm",
        r"ada di data\nilai.xlsx",
        r"HKLM\Software\nvidia",
        r"$a \neq b \times \theta$",
        r"\textbf{tebal} dan \newcommand{\x}{y}",
        r"\frac{1}{2} \nleq \underline{u}",
        r"a & b \\ c & d",
        r"jawab ya\tidak",
        r"¯\_(ツ)_/¯ \o/ ]]\\",
    ],
)
def test_real_backslashes_survive(text):
    assert read(text) == text


@given(st.lists(st.sampled_from(["enak", "é", "😂", "日本", "\n", '"', "a/b"]), min_size=1))
def test_a_text_that_json_escaped_reads_as_the_text_itself(words):
    text = " ".join(words)
    assert read(json.dumps(text)[1:-1].replace("/", r"\/")) == read(text)


@given(st.lists(st.sampled_from([*"\\\\\\nt/u'b ", "x5c", "u005c", "ud83d", "xf0", "U00ffffff"])))
def test_reading_a_text_again_changes_nothing(pieces):
    once = read("".join(pieces))
    assert read(once) == once


def test_a_column_stored_without_the_setting_keeps_its_escapes():
    assert read(r"bau\nsungguh", [Column("text", "text")]) == r"bau\nsungguh"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"so tired\ni want sleep", "so tired\ni want sleep"),
        (r"Q:\napa https:\/\/t.co\/a", "Q:\napa https://t.co/a"),
        (r"sakit \xf0\x9f\x98\xb7\xf0\x9f\x98", "sakit 😷"),
    ],
)
def test_short_words_and_cut_emoji_do_not_spoil_a_scraped_text(text, expected):
    assert unescaped(text) == expected
