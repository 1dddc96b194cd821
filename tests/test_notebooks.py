"""The example notebooks, run by a real kernel with real workers."""

import ast
import html
import os
import socket
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
from nbclient import NotebookClient

import pilah
from tests.tracking.made import a_store

EXAMPLES = Path(__file__).parents[1] / "examples"

INTERRUPTED = """
import signal

class Interrupter:
    study_opened = status_changed = lambda *arguments: None

    def trial_finished(self, trial):
        if trial.number >= 1:
            signal.raise_signal(signal.SIGINT)

pilah.search("example", name="stopped", trials=50, jobs=1, folds=2, listeners=[Interrupter()])
"""


class Client(NotebookClient):
    """Keeps each version of a display that is updated in place."""

    def process_message(self, msg, cell, cell_index):
        if msg["msg_type"] == "update_display_data":
            cell.setdefault("updates", []).append(msg["content"]["data"]["text/html"])
        return super().process_message(msg, cell, cell_index)


def executed(name, monkeypatch, *more):
    """The notebook's code cells and any more, with their outputs."""
    a_store()
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(Path("ipython").absolute()))
    notebook = nbformat.read(EXAMPLES / name, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    notebook.cells += more
    Client(notebook, timeout=300, shutdown_kernel="immediate").execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def assert_tidy(cells):
    """No warning, log or wall of text: each output is HTML, or else a line."""
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type in ("display_data", "execute_result"), output
        assert "text/html" in output.data or len(output.data["text/plain"]) < 100, output


def test_the_thesis_notebook_runs_and_an_interrupted_search_keeps_its_trials(monkeypatch):
    interrupted = nbformat.v4.new_code_cell(INTERRUPTED, metadata={"tags": ["raises-exception"]})
    *cells, interrupted = executed("skripsi.ipynb", monkeypatch, interrupted)
    assert_tidy(cells)
    assert Path("tabel.xlsx").exists() and Path("gambar/confusion_matrix.png").exists()
    assert Path("bab4.xlsx").exists() and Path("gambar/word_cloud_5.png").exists()

    search = next(cell for cell in cells if "pilah.search(" in cell.source)
    assert len(search.outputs) == 1
    assert any("<progress" in page and "<table" in page for page in search.updates)
    assert "held-out rows" in search.updates[-1] and "<progress" not in search.updates[-1]

    display, error = interrupted.outputs
    assert "Stopped after" in display.data["text/html"]
    assert error.ename == "KeyboardInterrupt" and "kept" in error.evalue
    assert 1 <= len(pilah.trials("stopped", where="state=complete")) < 50


def test_the_table_notebook_runs_and_its_ui_ends_with_the_kernel(monkeypatch):
    *cells, asked = executed("table.ipynb", monkeypatch, nbformat.v4.new_code_cell("board.url"))
    assert_tidy(cells)
    assert "champion" in pilah.versions("tumours")[0].aliases

    url = ast.literal_eval(asked.outputs[0].data["text/plain"])
    frame, _ = next(cell for cell in cells if "pilah.ui(" in cell.source).outputs
    assert f'src="{html.escape(url)}"' in frame.data["text/html"]
    with pytest.raises(ConnectionError):
        for _ in range(100):
            socket.create_connection(("127.0.0.1", urlsplit(url).port)).close()
            time.sleep(0.1)
