import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from nltk.tokenize import ToktokTokenizer, TreebankWordTokenizer, TweetTokenizer

from pilah.text.words.tokens import LINK, tokenize

NLTK = {"tweet": TweetTokenizer, "treebank": TreebankWordTokenizer, "toktok": ToktokTokenizer}


@pytest.mark.parametrize("name", NLTK)
@given(piece=st.text("abDnot'.,:)1😀", min_size=1, max_size=12) | st.from_regex(r"\A[a-z]{1,9}\Z"))
@example(piece="Cannot")
@example(piece="wanna")
def test_the_nltk_tokenisers_give_what_nltk_gives(name, piece):
    assert tokenize(piece, name).split() == NLTK[name]().tokenize(piece)


@given(piece=st.from_regex(r'\A["(:]?[abDdpo]{1,4}(-[abDdpo]{1,3}){0,2}[.,!?")]{0,2}\Z'))
def test_words_between_signs_are_cut_as_by_the_tweet_tokeniser(piece):
    assert tokenize(piece, "tweet").split() == TweetTokenizer().tokenize(piece)


@pytest.mark.parametrize("name", [*NLTK, "regex"])
def test_a_placeholder_is_one_token(name):
    assert tokenize(LINK, name) == LINK
