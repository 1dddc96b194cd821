import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from pilah.models.features.preparation import TextPreparer
from pilah.records import WordLists
from pilah.text.preparation import Preparation
from tests.models.stored_steps import reloaded

LISTS = WordLists(slang=(("nakes", "petugas"),), stop_words=("dok",), protected=("menangis",))


def test_it_turns_a_series_into_an_array_of_prepared_texts_without_fitting():
    prepared = TextPreparer().transform(pd.Series(["Halo, Dok!", ""], index=[7, 3]))
    assert prepared.dtype == np.dtype(object)
    assert prepared.tolist() == ["halo , dok !", ""]


def test_a_table_or_a_single_text_is_refused_and_not_misread():
    for wrong in (pd.DataFrame({"text": ["a"]}), "halo"):
        with pytest.raises(ValueError, match="one-dimensional"):
            TextPreparer().transform(wrong)


def test_word_lists_travel_inside_the_saved_model():
    preparer = clone(TextPreparer(Preparation(stem=True, lists=LISTS)))
    loaded = reloaded(preparer)
    assert loaded.preparation == preparer.preparation
    assert loaded.transform(["Dok nakes menangis"]).tolist() == ["tugas menangis"]
