import asyncio
import json
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

import pandas as pd
import pytest
import requests

from pilah.tracking.serving.limits import LimitedApp, RequestLimit, _shape
from pilah.tracking.serving.servers import _with_model_spelling
from pilah.workflows.use.prediction import predict
from tests.tracking.made import a_store, a_version, patients


@contextmanager
def running(*arguments):
    """Start a command that keeps running, and give what it announces."""
    command = [sys.executable, "-m", "pilah", *arguments, "--port=0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            text = ""
            while not text.endswith("\n}\n"):
                text += (line := process.stdout.readline())
                assert line, "the command ended"
            yield json.loads(text)
        finally:
            process.kill()


def test_a_served_model_answers_raw_records_as_predict_does():
    a_store()
    a_version("clinic", patients(200))
    records = [
        {"kind": "a", "x": 2, "noise": 0, "extra": "ignored"},
        {"noise": None, "kind": "never seen", "x": -1.5},
        {"x": None, "noise": 1, "kind": None},
    ]
    expected = predict("clinic/1", pd.DataFrame(records))
    with running("serve", "clinic@challenger") as endpoint:
        assert endpoint["url"].startswith("http://127.0.0.1:")

        def answers(**request):
            return requests.post(endpoint["url"], **request).json()["predictions"]

        as_csv = pd.DataFrame(records).to_csv(index=False)
        for found in (
            answers(json={"dataframe_records": records}),
            [answers(json={"dataframe_records": [record]})[0] for record in records],
            answers(data=as_csv, headers={"Content-Type": "text/csv"}),
        ):
            served = pd.DataFrame(found)
            same = expected[served.columns]
            pd.testing.assert_frame_equal(served, same, check_dtype=False, atol=1e-6)
        refused = requests.post(endpoint["url"], json={"dataframe_records": [{"x": 1, "noise": 1}]})
        # urllib sends the whole body before it reads anything.
        with pytest.raises(urllib.error.HTTPError, match="413"):
            urllib.request.urlopen(endpoint["url"], b" " * 12_000_000)
    assert (endpoint["max_megabytes"], endpoint["max_rows"]) == (10, 1_000_000 // 7)
    assert refused.status_code == 400
    assert "missing inputs ['kind']" in refused.json()["message"]


def posted(body, kind="application/json", part=None, declared=True):
    """Post to a limit of 0.1 MB. Gives the status, the answer, and the bytes read before that."""
    parts = [body[i : i + (part or len(body))] for i in range(0, len(body), part or len(body))]
    sent, read = [], []

    async def echo(scope, receive, send):
        await send({"status": 200})
        await send({"body": json.dumps(len((await receive())["body"]))})

    async def receive():
        read.append(0 if sent else len(parts[0]))
        return {"type": "http.request", "body": parts.pop(0), "more_body": bool(parts)}

    async def send(message):
        sent.append(message)

    headers = {b"content-type": kind.encode()}
    headers |= {b"content-length": b"%d" % len(body)} if declared else {}
    app = LimitedApp(echo, RequestLimit(0.1, answer_columns=4))
    asyncio.run(app({"type": "http", "headers": headers.items()}, receive, send))
    assert not parts, "a client that is cut off while it sends never sees the answer"
    return sent[0]["status"], json.loads(sent[1]["body"]), sum(read)


@pytest.mark.parametrize(("declared", "held"), [(True, 0), (False, 110_000)])
def test_a_body_over_the_limit_is_refused_before_it_is_held(declared, held):
    assert posted(b" " * 100_000, part=10_000, declared=declared) == (200, 100_000, 100_000)
    status, answer, read = posted(b" " * 1_000_000, part=10_000, declared=declared)
    assert (status, read) == (413, held)
    assert "at most 0.1 MB" in answer["message"]
    assert "--max-megabytes" in answer["message"]


@pytest.mark.parametrize(
    ("kind", "written"),
    [
        ("application/json", lambda rows: {"dataframe_records": rows.to_dict("records")}),
        ("application/json", lambda rows: {"dataframe_split": rows.to_dict("split")}),
        ("application/json", lambda rows: {"inputs": rows.to_dict("list")}),
        ("application/json", lambda rows: {"inputs": rows.to_dict()}),
        ("application/json", lambda rows: {"instances": rows.to_dict("records")}),
        ("text/csv; charset=utf-8", lambda rows: rows.to_csv(index=False).encode()),
        ("application/vnd.apache.parquet", lambda rows: rows.to_parquet()),
    ],
)
def test_a_small_body_of_too_many_rows_is_refused(kind, written):
    def status(rows):
        body = written(pd.DataFrame({"x": ["a\nb"] * rows}))
        return posted(body if isinstance(body, bytes) else json.dumps(body).encode(), kind)[0]

    # 10,000 cells, of which a row takes one and its answer four.
    assert (status(2000), status(2001)) == (200, 413)


@pytest.mark.parametrize("top", [b'x\nlayar 5" bagus\n', b"x" * 140_000 + b"\n"])
def test_an_odd_line_hides_no_rows_of_a_csv(top):
    assert _shape(top + b"a\n" * 3000, b"text/csv", RequestLimit(1, 4))[0] in (3000, 3001)


def test_a_text_that_parquet_stores_once_counts_for_each_of_its_rows():
    def status(rows):
        body = pd.DataFrame({"x": ["word " * 1000] * rows}).to_parquet()
        return posted(body, "application/vnd.apache.parquet")[0]

    assert (status(19), status(21)) == (200, 413)


@pytest.mark.parametrize("given", [["a", "b"], {"Text": {"7": "a", "3": "b"}}])
def test_a_list_of_texts_and_a_dict_of_dicts_are_a_row_each(given):
    assert _with_model_spelling(given, ["text"]).to_dict("list") == {"text": ["a", "b"]}


def test_records_count_as_the_table_that_all_their_keys_make():
    records = [{f"question {number}": 1} for number in range(200)]
    assert posted(json.dumps({"dataframe_records": records}).encode())[0] == 413
