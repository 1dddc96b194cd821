import re

import pytest

from pilah.errors import InputError
from pilah.spaces.document import built_in
from pilah.spaces.parsing import load_space, parse_space
from pilah.spaces.settings import Range

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 60))


def settings(text, name):
    return parse_space("mine", text).pipelines[0].slots["classifier"][name]


@pytest.mark.parametrize("name", built_in())
def test_built_in_spaces_are_valid_and_described(name):
    assert load_space(name).description


def test_a_bare_name_searches_its_default_ranges_and_given_settings_fix_the_rest():
    assert settings("classifier: logistic", "logistic")["logistic.C"] == Range(0.1, 100, log=True)
    given = settings("classifier: {logistic: {C: [1e-3, 2]}}", "logistic")
    assert given == {"logistic.C": (0.001, 2), "logistic.class_weight": (None,)}


def test_whole_ends_of_a_decimal_setting_give_a_decimal_range():
    assert not settings("classifier: {svm: {C: {low: 1, high: 3}}}", "svm")["svm.C"].whole


def test_comments_and_layout_leave_the_fingerprint_alone():
    texts = [
        "classifier: {svm: {C: 1}}",
        "# mine\nclassifier:\n  svm:\n    C: 1",
        "classifier: svm",
    ]
    first, same, other = (parse_space("mine", text).fingerprint for text in texts)
    assert first == same != other


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("clasifier: svm", "no key 'clasifier'. Did you mean 'classifier'?"),
        ("classifier: lightbgm", "classifier: There is no classifier 'lightbgm'. Did you mean"),
        ("classifier: {svm: {kernal: rbf}}", "svm: There is no key 'kernal'"),
        (
            "classifier: {svm: {kernel: cubic}}",
            "kernel: cubic is not allowed. Allowed: rbf, linear",
        ),
        ("classifier: {svm: {C: -1}}", "C: -1 is not allowed"),
        ("classifier: {forest: {n_estimators: 2.5}}", "a whole number"),
        ("classifier: {svm: {C: {low: 9, high: 1}}}", "low below high"),
        ("classifier: {svm: {C: []}}", "C: The list is empty"),
        (
            "pipelines: [{classifier: svm}, {text: {stem: maybe}, classifier: svm}]",
            "entry 2: text: stem",
        ),
        ("classifier: svm\ndefaults: {folds: 0}", "defaults: folds is 0"),
        ("classifier: svm\nensembles: [vote]", "There is no head 'vote'"),
        ("classifier: svm\nclassifier: forest", "gives 'classifier' twice (line 2)"),
        ("classifier: nowhere.Model", "Could not import 'nowhere.Model'"),
        ("classifier: fractions.Fraction", "cannot be used as classifier"),
        ("features: words", "Add a classifier"),
        ("", "Expected 'key: value' pairs"),
        ("classifier: [svm", "not valid YAML"),
        ("classifier: !!python/name:os.system", "not valid YAML"),
        pytest.param(BOMB, "expands to over", id="bomb"),
    ],
)
def test_a_mistake_is_reported_with_its_key(text, words):
    with pytest.raises(InputError, match=re.escape(words)):
        parse_space("mine", text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_space_saved_by_notepad_is_read(project, encoding):
    (project / "mine.yaml").write_text("description: café\r\nclassifier: svm", encoding=encoding)
    assert load_space("mine.yaml").description == "café"
