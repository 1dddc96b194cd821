import csv

import openpyxl
import pytest
from markdown_it import MarkdownIt

from pilah.errors import InputError
from pilah.reports.languages import in_language
from pilah.reports.tables.export import write_named, write_sheet
from pilah.reports.tables.sheet import Sheet

HOSTILE = ("=SUM(A1)", "<script>x</script>", r"[a](b) \input{c} 5% _d_ *e* `f` &amp;", "g|h\ni")
SHEET = Sheet(("=name", "gain"), tuple((text, -0.25) for text in HOSTILE), "a $b$", best={(0, 1)})


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(project):
    write_sheet(SHEET, project / "t.xlsx")
    cells = list(openpyxl.load_workbook("t.xlsx").active)
    assert [tuple(cell.value for cell in row) for row in cells] == [SHEET.headers, *SHEET.rows]
    assert {cell.data_type for row in cells for cell in row} == {"s", "n"}


def test_no_cell_of_a_csv_is_a_formula(project):
    write_sheet(SHEET, project / "t.csv")
    with (project / "t.csv").open(newline="", encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[:2] == [["'=name", "gain"], ["'=SUM(A1)", "-0.25"]]


def test_markdown_renders_each_cell_as_the_text_it_was(project):
    write_sheet(SHEET, project / "t.md")
    tokens = MarkdownIt().enable("table").parse((project / "t.md").read_text("utf-8"))
    cells = [token.children for token in tokens if token.type == "inline"][2:-1:2]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [
        [("text", text.replace("\n", " "))] for text in HOSTILE
    ]


def test_latex_runs_none_of_a_users_commands(project):
    write_sheet(SHEET, project / "t.tex")
    lines = (project / "t.tex").read_text("utf-8").splitlines()
    assert r"\caption{a \$b\$}" in lines
    assert r"=SUM(A1) & \textbf{-0.2500} \\" in lines
    assert (
        r"{[}a{]}(b) \textbackslash{}input\{c\} 5\% \_d\_ {*}e{*} `f` \&amp; & -0.2500 \\" in lines
    )


@pytest.mark.parametrize(
    ("name", "message"), [("t.docx", r"\.xlsx"), ("file/t.md", "Cannot write")]
)
def test_a_file_that_cannot_be_written_is_refused(project, name, message):
    (project / "file").touch()
    with pytest.raises(InputError, match=message):
        write_sheet(SHEET, project / name)


def test_indonesian_tables_have_one_decimal_mark_and_a_workbook_has_numbers(project):
    rows = (("v1.2", 1200, -0.25, "0,7500", "0,7500 ± 0,0100"),)
    sheet = Sheet(tuple("abcde"), rows, "", frozenset(range(1, 5)))
    with in_language("id"):
        for name in ("t.csv", "t.xlsx"):
            write_named({"s": sheet}, project / name)
    lines = (project / "t-s.csv").read_text("utf-8-sig").splitlines()
    assert lines == ["a;b;c;d;e", "v1.2;1200;-0,25;0,7500;0,7500 ± 0,0100"]
    assert list(openpyxl.load_workbook("t.xlsx").active.values)[1][:4] == (
        "v1.2",
        1200,
        -0.25,
        0.75,
    )


def test_latex_spells_the_signs_in_settings_names_as_pdflatex_can_read_them(project):
    write_sheet(Sheet(("α γ √p log₂ −",), (), ""), project / "t.tex")
    assert r"$\alpha$ $\gamma$ $\surd$p log$_2$ $-$" in (project / "t.tex").read_text("ascii")
