import pytest

import pilah
from pilah.records import Trial
from pilah.spaces.document import built_in
from pilah.spaces.parsing import load_space
from pilah.workflows.search.hint import HINT, semantic_hint
from tests.studies import children, designed, forum, mixed

AUTO = load_space("auto")


def hint(frame, scores, space=AUTO, **options):
    """The hint after trials that scored so on each choice of columns."""
    trials = [
        Trial(number, "complete", "", {"fields": fields}, score, metrics={"f1_macro": score})
        for number, (fields, score) in enumerate(scores.items())
    ]
    return semantic_hint(space, designed(frame, **options).inputs.dataset, trials)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({"joined": 0.75, "table": 0.4}, HINT),
        ({"joined": 0.74, "all": 0.75}, HINT),
        ({"joined": 0.96}, None),
        ({"joined": 0.6, "table": 0.8}, None),
        ({"joined": 0.26}, None),
    ],
    ids=["texts lead", "texts nearly lead", "near the ceiling", "the table leads", "chance"],
)
def test_the_texts_must_carry_a_score_that_can_rise(scores, expected):
    assert hint(mixed(), scores) == expected


def test_tables_and_keywords_get_no_hint():
    keywords = forum().assign(text=lambda frame: frame["text"].str.split().str[:3].str.join(" "))
    assert hint(children(), {"all": 0.7}) is None
    assert hint(keywords, {"all": 0.7}, text="text") is None


def test_encoders_and_published_studies_get_no_hint():
    hinted = {name for name in built_in() if hint(forum(100), {"all": 0.7}, load_space(name))}
    assert hinted == {"auto", "comparison"}


def test_a_search_of_texts_ends_with_the_hint():
    assert pilah.search(forum(), label="label", trials=1, jobs=1, register=False).remark == HINT
