import json

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from pilah.cli.data import commands
from pilah.errors import InputError
from pilah.reports.progress.terminal import TerminalProgress
from tests.studies import designed


def run(*arguments):
    return CliRunner().invoke(commands, [str(argument) for argument in arguments])


def test_every_untidy_file_reads_as_expected(shared):
    for name, expected in json.loads((shared / "untidy/expected.json").read_text("utf-8")).items():
        result = run("inspect", shared / "untidy" / name, *expected["args"], "--json")
        if "error_mentions" in expected:
            assert isinstance(result.exception, InputError), name
            assert all(word in str(result.exception) for word in expected["error_mentions"]), name
            continue
        found = json.loads(result.stdout)
        assert (found["rows"], found["classes"]) == (expected["rows"], expected["classes"]), name
        roles = found["columns"]
        assert {column: roles[column] for column in expected["columns"]} == expected["columns"], (
            name
        )
        if other := expected.get("other_columns"):
            assert roles == dict.fromkeys(roles, other) | expected["columns"], name
        assert all(word in str(found["findings"]) for word in expected.get("findings_mention", []))


def test_inspect_prints_roles_classes_and_rows_shared_with_the_test_file():
    frame = pd.DataFrame({"No": range(1, 7), "text": [f"[b]pesan[/b] {c}" for c in "abcdef"]})
    frame.assign(label=["x", "y"] * 3).to_csv("data.csv", index=False)
    lines = run("inspect", "data.csv", "--label", "label", "--test", "data.csv").stdout.splitlines()
    words = [line.split() for line in lines]
    assert ["No", "ignored"] in words
    assert ["text", "text", "0", "[b]pesan[/b]", "a"] in words
    assert ["x", "3", "50.0%"] in words
    assert any("6 of the 6 test rows" in line for line in lines)


def test_steps_follow_a_text_to_its_stems():
    frame = pd.DataFrame({"text": ["Anak yg MEMBACA buku!", "tidak ada yang datang"], "y": [1, 2]})
    frame.to_csv("data.csv", index=False)
    first, _ = json.loads(run("inspect", "data.csv", "--label", "y", "--steps", "--json").stdout)[
        "steps"
    ]
    assert first[0] == {"step": "original", "text": "Anak yg MEMBACA buku!"}
    assert first[-1]["text"] == "anak baca buku"


def test_every_listed_dataset_has_its_credit_and_the_example_needs_no_label():
    listed = json.loads(run("datasets", "--json").stdout)
    assert {"example", "smsa", "emot", "trec", "toddlers"} <= {
        d["name"] for d in listed if d["credit"]
    }
    assert json.loads(run("inspect", "example", "--json").stdout)["columns"]["label"] == "label"


def test_forty_columns_take_a_few_lines_of_standard_error(capsys):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 40))).add_prefix("x")
    TerminalProgress().study_designed(designed(frame.assign(label=[0, 1] * 10)))
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "and 32 more" in printed.err
    assert len(printed.err.splitlines()) == 4
