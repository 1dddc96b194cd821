import ast
import re
from pathlib import Path

import numpy as np
import pytest

import pilah
from pilah.reports.languages import in_language
from pilah.reports.languages.stored import patterns, retold
from tests.studies import children, designed, forum

PACKAGE = Path(pilah.__file__).parent
ENGLISH = re.compile(r"\b(the|of|rows?|and|is|are|it|in|to|with|because)\b", re.IGNORECASE)

REASONS = ("columns/roles.py", "columns/features.py", "leaks/columns.py", "synthetic/__init__.py")
"""These modules give findings their reasons."""


def in_indonesian(prose, group="finding"):
    with in_language("id"):
        return retold(prose, group)


def phrases(node):
    """The runs of several words among the literals of some code, other than its errors and docs."""
    if isinstance(node, ast.Constant):
        yield from [node.value] * bool(re.search(r"[a-z]{2} [a-z]{2}", str(node.value)))
    elif not isinstance(node, ast.Raise) and not (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    ):
        for child in ast.iter_child_nodes(node):
            yield from phrases(child)


def test_every_phrase_that_goes_into_a_finding_is_in_a_pattern():
    known = " ".join(pattern for group in patterns("id").values() for pattern in group)
    known = " ".join(re.sub(r"<(.*?)\|(.*?)>", side, known) for side in (r"\1", r"\2"))
    found = set()
    for path in PACKAGE.rglob("*.py"):
        source, gives_reasons = path.read_text("utf-8"), path.as_posix().endswith(REASONS)
        for node in ast.parse(source).body if "Finding(" in source or gives_reasons else ():
            code = ast.unparse(node)
            if re.search(r"\b(Finding|Guess|Synthetic)\(", code) or (
                gives_reasons and re.match(r"[A-Z_, ]+ = \(?['\"]", code)
            ):
                found |= {phrase.strip(" .,:") for phrase in phrases(node)}
    assert len(found) > 60
    assert sorted(phrase for phrase in found if phrase not in known) == []


def untidy_findings():
    table = children(200).assign(one=1, two=2, nik=np.arange(200) + 3_200_000_000_000_000)
    table = table.assign(code=table.label.str[0], height=table.height.astype(object))
    table.loc[:3, "label"] = ["Normal", "stuntd", "at riskk", None]
    table.loc[5, "height"] = "tidak diukur"
    texts = forum(200)
    texts.loc[:5, "text"] = [texts.text[9], texts.text[10] + " ya", *[""] * 4]
    test = forum(260).tail(100).replace({texts.label[0]: "baru"})
    space = {"classifier": "softmax"}
    for design in (
        designed(table.assign(day=np.arange(200)), order="day", space=space),
        designed(table, keep="code", space=space),
        designed(texts, test=test, space=space),
        designed(texts, test=test, split="random", space=space),
    ):
        yield from design.study.findings


def test_the_findings_of_untidy_files_are_retold_whole_with_the_users_names_unchanged():
    findings = list(untidy_findings())
    assert len({finding.kind for finding in findings}) >= 10
    for finding in findings:
        told = in_indonesian(finding.message)
        assert sorted(re.findall("'.*?'", told)) == sorted(re.findall("'.*?'", finding.message))
        assert not ENGLISH.search(re.sub("'.*?'", "", told)), told


@pytest.mark.parametrize(
    ("group", "stored", "told"),
    [
        (
            "finding",
            "1,200 of the 3,000 test rows (40.0%) have the same 'a, 1.5' as a row in the data. "
            "Scores on such rows flatter.",
            "Sebanyak 1.200 dari 3.000 baris data uji (40,0%) memiliki nilai 'a, 1.5' yang sama "
            "dengan suatu baris di data latih. Skor pada baris semacam itu terlalu optimistis.",
        ),
        (
            "finding",
            """Left out 'x and y', "it's" and 3 more, because each is empty.""",
            """Kolom 'x and y', "it's", dan 3 lainnya tidak digunakan karena kosong.""",
        ),
        ("finding", "A sentence of a later release.", "A sentence of a later release."),
        (
            "shortfall+",
            "recall:a is 0.500, below 0.9; megabytes is 12.5, above 10",
            "recall:a bernilai 0,500, di bawah 0,9; megabytes bernilai 12,5, di atas 10",
        ),
        (
            "trial",
            "count of words: stemmed count word 1-2 & char 2-5 + linear svm (sample of 9)",
            "count of words: stemming + frekuensi kata 1-2 & karakter 2-5 + svm linear "
            "(sampel 9 baris)",
        ),
        (
            "trial",
            "blend of fine-tuned bert and 2 models + thresholds, on 1 of 5 folds",
            "blending dari fine-tuning bert dan 2 model lain + ambang, pada 1 dari 5 fold",
        ),
    ],
)
def test_stored_prose_is_retold_with_decimal_commas_outside_the_users_names(group, stored, told):
    assert in_indonesian(stored, group) == told
    assert retold(stored, group) == stored
