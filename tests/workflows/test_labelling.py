from pathlib import Path

import pandas as pd
import pytest

from pilah.datasets.loading import load
from pilah.errors import InputError
from pilah.options import Data
from pilah.workflows.labelling import label

TWEETS = """id,Tweet
007,RT @a: Vaksinnya BAGUS bgt!
008,"kecewa, antrean mengecewakan"
009,#bagus @a https://t.co/x
010,kenapa jadwal vaksin
011,
012,RT @a: Vaksinnya BAGUS bgt!
"""


@pytest.fixture(autouse=True)
def files(monkeypatch):
    monkeypatch.setenv("PILAH_CACHE", "cache")
    Path("tweets.csv").write_text(TWEETS)
    Path("words.csv").write_text("bagus,3\nkecewa,-2\nkenapa,-1\n")


def test_every_row_and_column_is_kept_and_gains_a_label_and_a_score():
    label("tweets.csv", "tweet", "words.csv", "out.csv")
    added = "label,lexicon_score positive,3 negative,-4 neutral,0 neutral,0 neutral,0 positive,3"
    expected = map(",".join, zip(TWEETS.splitlines(), added.split(), strict=True))
    assert Path("out.csv").read_text().splitlines() == list(expected)


def test_the_summary_counts_classes_empty_rows_and_known_words():
    summary = label("tweets.csv", "Tweet", "words.csv").summary
    assert summary.classes == {"positive": 2, "neutral": 3, "negative": 1}
    assert (summary.empty, summary.unmatched) == (2, 1)
    assert (summary.known_words, summary.words) == (4, 3 + 3 + 2 + 3)
    assert summary.dropped_entries == ("kenapa",)
    assert summary.drivers == {"bagus": 6, "kecewa": -2, "mengecewakan": -2}


def test_a_frame_keeps_its_index_and_is_not_changed():
    frame = pd.DataFrame({"text": ["bagus", None]}, index=[5, 5])
    table = label(frame, "text", "words.csv").table
    assert table.index.tolist() == [5, 5]
    assert table["lexicon_score"].tolist() == [3, 0]
    assert list(frame) == ["text"]


def test_your_stop_words_silence_an_entry():
    Path("topic.txt").write_text("kecewa\nmengecewakan\n")
    table = label("tweets.csv", "Tweet", "words.csv", stop_words="topic.txt").table
    assert table["label"][1] == "neutral"


@pytest.mark.parametrize("output", ["tweets.csv", "./words.csv"])
def test_an_input_is_never_overwritten(output):
    before = Path(output).read_bytes()
    with pytest.raises(InputError, match="overwrite the input"):
        label("tweets.csv", "Tweet", "words.csv", output)
    assert Path(output).read_bytes() == before


def test_a_column_is_never_overwritten():
    frame = pd.DataFrame({"text": ["bagus"], "Label": ["mine"]})
    with pytest.raises(InputError, match="--column"):
        label(frame, "text", "words.csv")
    table = label(frame, "text", "words.csv", column="inset").table
    assert table.iloc[0].tolist() == ["bagus", "mine", "positive", 3]
    with pytest.raises(InputError, match="lexicon_score"):
        label(table, "text", "words.csv", column="again")


def test_an_unknown_column_gets_the_nearest_as_a_hint():
    with pytest.raises(InputError, match="Did you mean 'Tweet'"):
        label("tweets.csv", "twit", "words.csv")


def test_the_score_does_not_become_a_feature():
    texts = [f"antrean vaksin ke {i} hari ini {w}" for i in range(20) for w in ("bagus", "kecewa")]
    label(pd.DataFrame({"text": texts}), "text", "words.csv", "out.csv")
    assert list(load("out.csv", Data(label=("label",))).features) == ["text"]
