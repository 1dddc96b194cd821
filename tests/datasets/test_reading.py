import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pilah import cells
from pilah.datasets.files import limits
from pilah.datasets.files.reading import read_chunks, read_contents, read_table
from pilah.errors import InputError
from pilah.options import Reading
from pilah.records import Column

ROWS = [["halo dok, apa kabar", "a"], ["berat “naik”; café", "b"], ["007", "None"]]
BODY = '"halo dok, apa kabar",a\nberat “naik”; café,b\n007,None\n'
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def saved(content, name="data.csv", encoding="utf-8"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def workbook(name="data.xlsx", **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def grid(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def weights(source, reading=None, rows=2):
    chunks = read_chunks(source, reading, rows)
    return [w for chunk in chunks for w in cells.typed(chunk, [Column("w", "number")])["w"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        "text,label\n" + BODY,
        "Laporan Posyandu\n\ntext,label\n" + BODY,
        "Laporan,\nPosyandu:,Melati\n,\ntext,label\n" + BODY,
        "# exported by a script, today\ntext,label\n" + BODY,
        "sep=,\n text , label \n" + BODY + "\n,\n,\n",
        "text,label,,\n" + BODY.replace("\n", ",,\n"),
        "text,label\n" + BODY.replace("007", "\nText,Label\n007"),
        ("text,label\n" + BODY).replace("\n", "\r"),
        'text;label\nhalo dok, apa kabar;a\n"berat “naik”; café";b\n007;None',
        "\ttext\tlabel\n".lstrip() + "".join("\t".join(row) + "\r\n" for row in ROWS),
        ",text,label\n" + "".join(f",{line}\n" for line in BODY.splitlines()),
    ],
)
def test_one_table_saved_in_many_ways_reads_the_same(content, encoding):
    assert grid(read_table(saved(content, encoding=encoding))) == [["text", "label"], *ROWS]


@in_one_folder
@given(
    rows=st.lists(
        st.lists(st.text('ab ,;|"\n\\é😷', max_size=8).map("x{}".format), min_size=3, max_size=3),
        min_size=1,
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    size=st.integers(1, 4),
)
def test_whatever_the_csv_module_writes_is_read_back(rows, separator, quoting, encoding, size):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["p", "q", "r"], *rows])
    chunks = list(read_chunks(saved(text.getvalue(), encoding=encoding), rows=size))
    assert grid(pd.concat(chunks)) == [["p", "q", "r"], *rows]
    assert max(map(len, chunks)) <= size


@in_one_folder
@given(
    st.sampled_from([b"", b"a,b\n", b"PK\x03\x04", b"PAR1\x15", b'{"a"', b"\xff\xfe"]), st.binary()
)
def test_any_bytes_give_a_table_or_a_message(start, rest):
    try:
        assert len(read_table(saved(start + rest)).columns) >= 1
    except InputError as error:
        assert "data.csv" in str(error)


def test_an_accent_far_into_a_windows_file_is_decoded():
    content = "text,label\n" + "halo dok apa kabar,a\n" * 30_000 + "“café” enak,b\n"
    assert read_table(saved(content, encoding="cp1252"))["text"].iloc[-1] == "“café” enak"


@pytest.mark.parametrize("cell", ["−2.32", "😷😷🤣!!", "±°µ"])
def test_valid_utf8_is_never_taken_for_windows_1252(cell):
    assert set(read_table(saved("x,y\n" + f"{cell},1\n" * 60))["x"]) == {cell}


def test_stray_quotation_marks_swallow_no_rows():
    rows = [["a", '"satu'], ["b", "dua"], ["c", 'tiga"'], ["d", '"empat" kata'], ["e", '"lima']]
    content = "label\ttext\n" + "".join("\t".join(row) + "\n" for row in rows)
    assert grid(read_table(saved(content)))[1:] == rows


def test_one_column_keeps_its_commas_and_its_empty_rows():
    content = 'text\nhalo dok, anak saya demam\n\n"bagus, murah"\nya, betul\n""\n'
    expected = ["halo dok, anak saya demam", "", "bagus, murah", "ya, betul", ""]
    assert read_table(saved(content))["text"].tolist() == expected
    assert weights(saved("w\n12,5\n13,25\n9,1\n")) == [12.5, 13.25, 9.1]


def test_a_row_with_too_many_cells_is_named():
    with pytest.raises(InputError, match=r"Row 3 .*halo"):
        read_table(saved("text,label\nsatu,a\nhalo, dok,b\ndua,a\n"))


def test_expected_columns_tell_a_title_from_the_header():
    (chunk,) = read_chunks(saved("Laporan, Juli\n\nx,y\n1,2\n"), wanted=["Y"])
    assert grid(chunk) == [["x", "y"], ["1", "2"]]
    (chunk,) = read_chunks(saved("text\nhalo,dok\napa,kabar\nbaik,saja\n"), wanted=["text"])
    assert chunk["text"].tolist() == ["halo,dok", "apa,kabar", "baik,saja"]


def test_rows_that_are_not_data_are_counted():
    contents = read_contents(saved("Judul\nx,y\n1,a\n\nx,y\n2,b\n,\n"), None)
    assert contents.skipped == {"title": 1, "empty": 2, "repeated header": 1}


def test_a_header_in_two_rows_is_one_header():
    rows = [["No", "Ukuran", None, "Status"], [None, "BB", "TB", None], [1, 9.5, 70, "normal"]]
    assert grid(read_table(workbook(data=rows))) == [["No", "BB", "TB", "Status"], rows[2]]


def test_columns_are_numbered_without_a_header_and_told_apart_with_equal_ones():
    name = saved("x,X\nb,c\n")
    assert grid(read_table(name, Reading(header=False))) == [["1", "2"], ["x", "X"], ["b", "c"]]
    assert list(read_table(name)) == ["x", "X (2)"]


def test_the_last_row_settles_the_notation_of_the_first_chunk():
    assert weights(saved("w;k\n1.250;a\n2.500;a\n750;a\n12,5;a\n")) == [1250, 2500, 750, 12.5]


def test_another_column_settles_the_notation():
    assert weights(saved("w;h\n1.250;70,5\n750;80\n")) == [1250, 750]


def test_an_unsettled_notation_matters_only_in_a_column_that_is_used():
    name = saved("w;v\n1.250;3\n750;4\n")
    assert cells.typed(read_table(name), [Column("v", "number")])["v"].tolist() == [3, 4]
    with pytest.raises(InputError, match="--decimal"):
        weights(name)
    assert weights(name, Reading(decimal="comma")) == [1250, 750]
    assert weights(name, Reading(decimal="point")) == [1.25, 750]


def test_a_stored_number_is_never_taken_for_thousands():
    name = workbook(data=[["w", "k"], [1.125, "a"], ["12,5", "b"], ["1.125", "c"]])
    assert weights(name) == [1.125, 12.5, 1125]


def test_sheets_with_the_same_columns_are_one_table():
    name = workbook(
        Petunjuk=[["Isi lembar berikutnya"]],
        Juli=[["Judul"], ["x", "y"], [1, "a"]],
        Agustus=[["Y", "X"], ["b", 2]],
    )
    assert grid(read_table(name)) == [["x", "y"], [1, "a"], [2, "b"]]
    assert grid(read_table(name, "agustus")) == [["Y", "X"], ["b", 2]]
    with pytest.raises(InputError, match="Did you mean 'Juli'"):
        read_table(name, "July")


def test_different_tables_on_two_sheets_need_a_choice():
    name = workbook(A=[["x", "y"], [1, 2], [3, 4]], B=[["p", "q"], [1, 2], [3, 4]])
    with pytest.raises(InputError, match="--sheet"):
        read_table(name)
    assert list(read_contents(name, None, ["q"]).joined()) == ["p", "q"]


def test_the_content_decides_the_format_and_not_the_extension():
    rows = [["x", "y"], [1, "a"]]
    Path(workbook(data=rows)).rename("book.csv")
    pd.DataFrame(rows[1:], columns=rows[0]).to_parquet("table.txt")
    saved('[{"x": 1,\n "y": "a"}]', "records.xlsx")
    for name in ("book.csv", "table.txt", "records.xlsx"):
        assert grid(read_table(name)) == rows


def test_json_lines_keep_long_ids_and_keys_that_come_late():
    records = [{"id": 1234567890123456789}, {"id": None, "user": {"name": "é"}}]
    frame = read_table(saved("\n".join(map(json.dumps, records)), "data.jsonl"))
    assert grid(frame) == [["id", "user"], [1234567890123456789, None], [None, '{"name": "é"}']]


def test_a_file_with_only_a_header_gives_one_empty_chunk():
    assert [grid(chunk) for chunk in read_chunks(saved("x,y\n"))] == [[["x", "y"]]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"<html><table><tr><td>x", "web page"),
        (b"\x1f\x8b\x08\x00\x81\x8d\x90\x00\x00\x03", "damaged"),
        (b"%PDF-1.7\n\x81\x8d", "another kind"),
        (b'{"x": 1}\n{"x": ', "Line 2"),
        (b'```json\n{"x": 1}\n```', "Line 1"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_a_file_that_is_no_table_says_why(content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


def test_a_missing_file_suggests_the_nearest():
    saved("x,y\n", "tweets.csv")
    with pytest.raises(InputError, match=r"Did you mean 'tweets\.csv'"):
        read_table("tweet.csv")


def test_files_with_different_columns_are_refused():
    with pytest.raises(InputError, match="only one has 'z', 'y'"):
        read_table([saved("x,y\n1,2\n", "a.csv"), saved("x,z\n1,2\n", "b.csv")])


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", "y"
    book.save("far.xlsx")
    with pytest.raises(InputError, match="more than 50,000,000 cells"):
        read_table("far.xlsx")


def test_an_open_document_is_read_unless_its_rows_repeat_enormously():
    def document(copies):
        cell = '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
        filler = '<table:table-cell table:number-columns-repeated="16000"/>'
        rows = (
            f'<table:table-row table:number-rows-repeated="{n}">{cells}{filler}</table:table-row>'
            for n, cells in ((copies, cell), (1_000_000, ""))
        )
        with zipfile.ZipFile("data.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            archive.writestr(
                "content.xml", f'<table:table table:name="a">{"".join(rows)}</table:table>'
            )
        return "data.ods"

    assert grid(read_table(document(3))) == [["x"]] * 3
    with pytest.raises(InputError, match="more than 50,000,000 cells"):
        read_table(document(60_000_000))


def test_a_workbook_that_repeats_a_huge_string_is_refused():
    with zipfile.ZipFile("copies.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'a' * 2_000_000}</t></si></sst>")
        row = '<row><c t="s"><v>0</v></c></row>'
        archive.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{row * 1000}</sheetData>")
    with pytest.raises(InputError, match="when unpacked"):
        read_table("copies.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",".join(f"c{i}" for i in range(10_001)) + "\n", "10,000 columns"),
        ("x,y\n" + "a" * 1_000_001 + ",b\n", "1,000,000 characters"),
        ('x,y\n"' + "a," * 500_001 + '",b\n', "1,000,000 characters"),
    ],
    ids=["columns", "cell", "quoted cell"],
)
def test_a_table_past_a_limit_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


def test_the_limit_on_file_size_does_not_bind_streaming(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit(5, "bytes", ""))
    name = saved("w,k\n1,a\n2,b\n")
    with pytest.raises(InputError, match="more than 5 bytes"):
        read_table(name)
    assert weights(name) == [1, 2]
