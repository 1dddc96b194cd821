"""A row's number is the one that a spreadsheet or an editor shows beside it."""

import json

import openpyxl
import pandas as pd
import pytest

from pilah.datasets.arrays import as_arrays, from_arrays, to_arrays
from pilah.datasets.loading import load
from pilah.options import Data

HEADER = ["shown", "label"]


def grid(above=0, length=40):
    """Rows whose first cell is their own number, among a title, gaps and a repeated header."""
    rows = [[]] * above + [["Laporan posyandu"], [], HEADER]
    for place in range(length):
        number = len(rows) + 1
        odd = {5: [], 9: ["", ""], 10: HEADER, 11: [], 20: [number, ""]}
        rows.append(odd.get(place, [number, "ab"[place % 3 % 2]]))
    return rows


def loaded(source, **options):
    data = load(source, Data(label=("label",), keep=("shown",), **options))
    return from_arrays(as_arrays(to_arrays(data)))


def test_in_a_text_file(project):
    lines = [",".join(map(str, row)) for row in grid(above=1)]
    (project / "a.csv").write_text("\n".join(lines) + "\n")
    data = loaded("a.csv")
    assert len(data) == 35
    assert data.row_numbers.tolist() == data.features["shown"].tolist()
    assert data.row_tables is None


def test_a_cell_of_several_lines_is_one_row():
    notes = {"note": "satu\ndua", "shown": range(2, 32), "label": list("aab") * 10}
    pd.DataFrame(notes).to_csv("a.csv", index=False)
    assert loaded("a.csv").row_numbers.tolist() == list(range(2, 32))


def test_in_each_sheet_of_a_workbook():
    book = openpyxl.Workbook()
    book.active.title = "Mei"
    for sheet, rows in ((book.active, grid()), (book.create_sheet("Juni"), grid(3, 30))):
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 2):
                sheet.cell(number, column, cell)
    book.save("a.xlsx")
    data = loaded("a.xlsx")
    assert data.row_numbers.tolist() == data.features["shown"].tolist()
    sheets = ["sheet 'Mei' of a.xlsx"] * 35 + ["sheet 'Juni' of a.xlsx"] * 25
    assert data.row_tables.tolist() == sheets
    assert data[[-1, 0]].row_tables.tolist() == [sheets[-1], sheets[0]]


def test_in_json_lines(project):
    records = (json.dumps({"shown": n, "label": "ab"[n % 3 % 2]}) * (n != 7) for n in range(1, 40))
    (project / "a.jsonl").write_text("\n".join(records))
    data = loaded("a.jsonl")
    assert data.row_numbers.tolist() == data.features["shown"].tolist()


@pytest.mark.parametrize("index", [None, range(100, 130)])
def test_in_a_frame_it_is_the_position(index):
    frame = pd.DataFrame({"shown": range(30), "label": ["a", None, "b"] * 10}, index=index)
    data = loaded(frame)
    assert data.row_numbers.tolist() == [n for n in range(30) if n % 3 != 1]
