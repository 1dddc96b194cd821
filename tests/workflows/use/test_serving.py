import json
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import requests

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
            pd.testing.assert_frame_equal(served, expected[served.columns], atol=1e-6)
        refused = requests.post(endpoint["url"], json={"dataframe_records": [{"x": 1, "noise": 1}]})
    assert refused.status_code == 400
    assert "missing inputs ['kind']" in refused.json()["message"]
