import bz2
import gzip
import lzma
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from pilah import cells
from pilah.datasets.files import limits
from pilah.datasets.files.reading import read_chunks, read_contents, read_table
from pilah.datasets.loading import load, load_like
from pilah.errors import InputError
from pilah.options import Data, Reading

CSV = "text,label\nenak sekali,baik\nbasi dan bau,buruk\n"
ROWS = {"text": ["enak sekali", "basi dan bau"], "label": ["baik", "buruk"]}
RANDOM = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "usia": RANDOM.integers(20, 70, 60),
        "suku": RANDOM.integers(1, 4, 60),
        "hasil": RANDOM.integers(0, 2, 60),
    }
)


def saved(name, content, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return name


def zipped(members, name="data.zip"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return name


def columns(source, reading=None):
    frame = read_table(source, reading)
    return frame.astype(object).where(frame.notna(), None).to_dict("list")


def to_predict(source):
    chunks = read_chunks(source, rows=7, wanted=["text"], classes=["basi", "enak"])
    return pd.concat(chunks)["text"].tolist()


def sentences(word, count=12):
    return [f"makanan nomor {i} ini {word}, kata dia" for i in range(count)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_arff_is_read_as_weka_writes_and_people_type_it(encoding):
    content = "% catatan, panjang\r\n" * 400 + (
        "@RELATION 'a b'\r\n@ATTRIBUTE\t'isi pesan'\tSTRING\r\n@attribute n integer [0,9]\r\n"
        "@attribute hari date \"yyyy-MM-dd\"\r\n@attribute y{ 'a, b' , c } % kelas\r\n@DATA\r\n"
        "'jum\\'at\\nlibur', 1.5, 2024-08-17, 'a, b'\r\n% sela\r\n\"50%\",?,?,c,{2}\r\n"
    )
    assert columns(saved("data.arff", content, encoding)) == {
        "isi pesan": ["jum'at\nlibur", "50%"],
        "n": [1.5, None],
        "hari": ["2024-08-17", None],
        "y": ["a, b", "c"],
    }


def test_what_a_sparse_arff_row_omits_is_zero_or_the_first_value():
    head = "@relation r\n@attribute class {x,y}\n@attribute a real\n@attribute b real\n@data\n"
    name = saved("data.arff", head + "{1 2}\n{0 y, 2 ?}\n{}\n")
    assert columns(name) == {"class": ["x", "y", "x"], "a": [2, 0, 0], "b": [0, None, 0]}
    assert load(name, Data()).counts == {"x": 2, "y": 1}
    with pytest.raises(InputError, match=r"Line 7 of data\.arff.*'z,1,2'"):
        read_table(saved("data.arff", head + "x,1,2\nz,1,2\n"))


def test_declared_types_guide_roles_but_restore_no_id_or_leak():
    frame = PEOPLE.assign(id=range(60), salinan=PEOPLE["hasil"])
    kinds = ["numeric", "{1,2,3}", "{0,1}", "numeric", "{0,1}"]
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in zip(frame, kinds, strict=True))
    name = saved(
        "data.arff", f"@relation r\n{head}@data\n{frame.to_csv(header=False, index=False)}"
    )
    roles = load(name, Data(label=("hasil",))).roles
    assert [*roles.values()] == ["number", "category", "label", "ignored", "ignored"]


@pytest.mark.parametrize(
    "header",
    [
        "usia\tsuku\thasil\tbobot\nc\td\t0 1\tc\n\t\tclass\tmeta\n",
        "usia\tsuku\thasil\tbobot\ncontinuous\t1 2 3\tdiscrete\tc\n\t\tclass\ti\n",
        "C#usia\tD#suku\tcD#hasil\tiC#bobot\n",
    ],
)
def test_oranges_headers_declare_types_and_the_label(header):
    body = PEOPLE.assign(bobot=RANDOM.random(60)).to_csv(sep="\t", header=False, index=False)
    data = load(saved("data.tab", header + body), Data())
    assert len(data) == 60
    assert data.roles == {
        "usia": "number",
        "suku": "category",
        "hasil": "label",
        "bobot": "ignored",
    }


def test_rows_of_letters_are_no_orange_header():
    assert len(read_table(saved("data.csv", "p,q,r\nc,d,s\nc,m,i\na,b,c\n"))) == 3


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_replace_codes_but_not_measurements(write):
    labels = {
        "hasil": {0: "sehat", 1: "sakit"},
        "suku": {1: "Jawa", 2: "Bali"},
        "usia": {20: "muda"},
    }
    write(PEOPLE, "survey", variable_value_labels=labels)
    data = load("survey", Data(label=("hasil",)))
    assert data.counts == PEOPLE["hasil"].map(labels["hasil"]).value_counts().to_dict()
    assert set(data.features["suku"]) == {"jawa", "bali", "3"}
    assert data.features["usia"].tolist() == PEOPLE["usia"].tolist()


def test_spss_declares_missing_values_and_nominal_codes():
    frame = PEOPLE.assign(usia=[999, *PEOPLE["usia"][1:]], hasil=[*PEOPLE["hasil"][:-1], 9])
    missing, measures = {"usia": [{"lo": 900, "hi": 999}], "hasil": [9]}, {"suku": "nominal"}
    pyreadstat.write_sav(
        frame, "a", missing_ranges=missing, variable_measure=measures, compress=True
    )
    data = load("a", Data(label=("hasil",)))
    assert (len(data), data.features["usia"].isna().sum(), data.roles["suku"]) == (
        59,
        1,
        "category",
    )
    with pytest.raises(InputError, match="SPSS or Stata"):
        read_table(saved("cut.sav", Path("a").read_bytes()[:200]))


@pytest.mark.parametrize("version", [114, 118])
def test_statas_short_floats_keep_their_digits(version):
    frame = pd.DataFrame({"berat": np.float32([12.8, np.nan])})
    frame.to_stata("data.dta", write_index=False, version=version)
    assert columns("data.dta") == {"berat": [12.8, None]}


@pytest.mark.parametrize(
    "content",
    [
        "__label__baik enak sekali\n\n__label__buruk\tbasi dan bau\n",
        "enak sekali __label__baik\r\nbasi dan bau __label__buruk",
        "__label__baik , enak sekali\n__label__buruk , basi dan bau\n",
    ],
)
def test_fasttext_labels_may_stand_anywhere(content):
    assert columns(saved("data.txt", content)) == ROWS
    assert to_predict("data.txt") == ROWS["text"]


def test_fasttext_lines_with_several_labels_give_a_column_for_each():
    name = saved("data.txt", "__label__a __label__b satu dua\n__label__b tiga\nempat\n")
    assert columns(name) == {
        "text": ["satu dua", "tiga", "empat"],
        "a": ["1", "0", ""],
        "b": ["1", "1", ""],
    }


def test_a_file_for_each_class_may_be_in_a_folder_a_zip_or_a_list():
    files = {f"ulasan/{word}.txt": "\n".join(sentences(word)) for word in ("enak", "basi")}
    names = [saved(name, content, "utf-16") for name, content in files.items()]
    saved("ulasan/README.txt", "Tentang data ini.\nDua kelas.")
    for source in ("ulasan", zipped(files), names):
        for options in (Data(), Data(label=("label",))):
            assert load(source, options).counts == {"basi": 12, "enak": 12}
    assert to_predict("ulasan") == to_predict("data.zip") == sentences("basi") + sentences("enak")
    assert to_predict("ulasan/enak.txt") == sentences("enak")


def test_a_folder_of_documents_to_predict_for_has_a_row_for_each_file():
    for i in range(3):
        saved(f"baru/surat{i}.txt", "\n".join(sentences("enak")))
    assert len(to_predict("baru")) == 3


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, None])
@pytest.mark.parametrize("write", ["to_csv", "to_excel", "to_parquet", "to_stata"])
def test_any_format_may_be_compressed(compress, write):
    name = "inner.xlsx" if write == "to_excel" else "inner"
    getattr(pd.DataFrame(ROWS), write)(name)
    content = Path(name).read_bytes()
    members = {"a/data": content, "__MACOSX/a/._data": "x", "README.md": "About"}
    source = saved("data.gz", compress(content)) if compress else zipped(members)
    assert columns(source)["text"] == to_predict(source) == ROWS["text"]


def test_an_archive_leaves_nothing_behind(monkeypatch, project):
    (project / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(project / "temp"))
    data = load(saved("ulasan.csv.gz", gzip.compress(CSV.encode())), Data(label=("label",)))
    assert columns(zipped({"../outside.csv": "a,b\n1,2\n", "data.csv": CSV})) == ROWS
    assert (data.name, list((project / "temp").iterdir())) == ("ulasan", [])


def test_the_files_of_a_zip_are_read_together_or_chosen_by_name():
    name = zipped({"a.csv": CSV, "b.csv": CSV, "new.csv": "text\nlezat\n", "c.pdf": "%PDF-1.7"})
    data = load(name, Data(label=("label",)))
    assert len(data) == 4
    assert "Read 'a.csv', 'b.csv' of data.zip, and not 'c.pdf', 'new.csv'" in str(data.findings)
    assert columns(name, Reading(sheet="new.csv")) == {"text": ["lezat"]}
    with pytest.raises(InputError, match=r"'new\.csv'.*--sheet"):
        to_predict(name)


def test_a_zip_of_a_folder_for_each_class_reads_as_the_folder():
    members = {f"a/{w}/{i}.txt": text for w in ("x", "y") for i, text in enumerate(sentences(w))}
    assert load(zipped(members), Data()).counts == {"x": 12, "y": 12}


def test_an_archive_may_unpack_to_no_more_than_a_plain_file(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", replace(limits.FILE_BYTES, most=10_000))
    half = CSV.encode() * 150
    for source in (saved("data.gz", gzip.compress(half * 2)), zipped({"a": half, "b": half})):
        with pytest.raises(InputError, match=r"Unpacked, data.* more than 10,000 bytes"):
            to_predict(source)
    with pytest.raises(InputError, match="another archive"):
        read_table(zipped({"a.gz": gzip.compress(half)}))


@pytest.mark.parametrize("above", [1, 30, 300])
def test_rows_above_a_late_header_are_data(above):
    rows = [
        f"{text.replace(',', '')},{'ab'[i % 2]}\n" for i, text in enumerate(sentences("x", 320))
    ]
    content = "".join(["Laporan\n", *rows[:above], "text,label\n", *rows[above:]])
    assert load(saved("data.csv", content), Data(label=("label",))).counts == {"a": 160, "b": 160}


@pytest.mark.parametrize(
    ("second", "rows"),
    [("cm,(kg),", 1), ("-,-,", 1), ("-,-,-", 2), ("cm,9,a", 2), ("2 tahun,45%,", 2)],
)
def test_a_row_of_units_below_the_header_is_no_data(second, rows):
    assert len(read_table(saved("data.csv", f"tinggi,berat,y\n{second}\n80,11,a\n"))) == rows


def test_lines_of_spaces_and_code_fences_are_no_rows():
    name = saved("data.csv", "```csv\n" + CSV.replace("basi", "  \nbasi") + "```\n")
    assert to_predict(name) == ROWS["text"]


def test_a_title_in_two_cells_is_still_a_title():
    assert len(load(saved("data.csv", "Laporan,Posyandu\n" + CSV), Data(label=("label",)))) == 2


@pytest.mark.parametrize(
    ("first", "role"),
    [
        (RANDOM.permutation(10**6)[:60], "ignored"),
        (np.arange(60) * 3 + 101, "ignored"),
        (RANDOM.permutation(900)[:60], "number"),
        (RANDOM.permutation(900)[:60] * 50_000, "number"),
    ],
)
def test_ids_without_a_header_are_told_from_measurements(first, role):
    PEOPLE.set_index(first).to_csv("data.csv", header=False)
    assert load("data.csv", Data(label=("4",), header=False)).roles["1"] == role


@pytest.mark.parametrize("label", ["1", "2"])
def test_the_hint_for_a_missing_header_repeats_the_position_given(label):
    name = saved("data.csv", "sehat,50,114,1\nsakit,42,148,2\nsehat,28,113,3\n")
    with pytest.raises(InputError, match=f"--no-header --label {label}\\."):
        load(name, Data(label=(label,)))


@pytest.mark.parametrize(("encoding", "text"), [("cp1252", "“café”"), ("utf-8", "café 😍")])
@pytest.mark.parametrize("rows", [2, 40_000])
def test_one_undefined_byte_spoils_nothing(encoding, text, rows):
    content = ("text,y\n" + f"{text},a\n" * rows).encode(encoding) + b"ak\x81hir,b\n"
    assert columns(saved("data.csv", content))["text"] == [text] * rows + ["akhir"]


def test_a_number_beyond_float32_is_missing_and_reported():
    frame = PEOPLE.assign(usia=[-1e39, *PEOPLE["usia"][1:]])
    data = load(frame, Data(label=("hasil",)))
    assert data.features["usia"].isna().sum() == 1
    assert any("'usia'" in finding.message for finding in data.findings)


def test_a_model_reads_escapes_as_it_was_trained_to():
    frame = pd.DataFrame({"text": [r"enak\nsekali", "basi dan bau"], "label": ["a", "b"]})
    data = load(frame, Data(label=("label",)))
    earlier = replace(data.schema, columns=(replace(data.schema.columns[0], unescape=False),))
    old = load_like(frame, earlier)
    assert (data.features["text"][0], old.features["text"][0]) == ("enak\nsekali", r"enak\nsekali")
    assert old.twins[1] == data.twins[1]
    assert load_like(frame, data.schema).fingerprint == data.fingerprint


def test_a_survey_row_reads_alike_as_codes_or_labels_whatever_its_file_holds():
    random = np.random.default_rng(0)
    codes = pd.DataFrame(
        {name: random.integers(1, top, 90) * 1.0 for name, top in (("puas", 6), ("gejala", 4))}
    ).assign(label=["a", "b"] * 45)
    labels = {"puas": {1: "buruk", 3: "sedang", 5: "baik"}}
    labels["gejala"] = {1: "None", 2: "Mild", 3: "Severe"}
    odd = codes[codes["puas"] % 2 == 1]
    for name, frame in (("all.sav", codes), ("odd.sav", odd)):
        pyreadstat.write_sav(frame, name, variable_value_labels=labels)
    trained = load("all.sav", Data(label=("label",)))
    assert set(trained.features["gejala"]) == {"none (1)", "mild", "severe"}
    expected = trained.features.loc[odd.index].reset_index(drop=True)
    for later in (read_table("odd.sav"), odd, odd.astype(str)):
        pd.testing.assert_frame_equal(cells.typed(later, trained.schema.columns), expected)


def test_word_lists_beside_a_table_in_a_zip_are_not_its_classes():
    with zipfile.ZipFile("data.zip", "w") as archive:
        archive.writestr("rows.csv", "text,label\nbagus sekali,pos\nburuk sekali,neg\n")
        for name in ("slang.txt", "stopwords.txt"):
            archive.writestr(name, "yang di\ndan ke\nitu ini\n")
    assert list(read_contents("data.zip", None, ["label"]).joined()["label"]) == ["pos", "neg"]


def test_a_zip_may_part_its_folders_with_backslashes():
    with zipfile.ZipFile("data.zip", "w") as archive:
        for name in ("neg\\1", "neg\\2", "pos\\1"):
            archive.writestr(f"data\\{name}.txt", "satu baris")
    assert list(read_table("data.zip")["label"]) == ["neg", "neg", "pos"]


@pytest.mark.parametrize(("classes", "rows"), [(["x", "y"], 2), (["Andi", "Budi", "x"], 24)])
def test_files_to_predict_for_are_split_only_if_named_after_classes(classes, rows):
    Path("new").mkdir()
    for name in ("andi", "budi"):
        Path(f"new/{name}.txt").write_text("satu baris surat\n" * 12)
    assert sum(map(len, read_chunks("new", wanted=["text"], classes=classes))) == rows


def test_a_bare_text_that_says_text_is_no_header():
    Path("new.txt").write_text("bagus sekali\ncannot call, text, or mail\ntext\nburuk sekali\n")
    assert sum(map(len, read_chunks("new.txt", wanted=["text"]))) == 4


@pytest.mark.parametrize(
    ("above", "rows"),
    [
        ("Judul,Ulasan\nPeneliti,Budi\nKampus,UGM\nSumber,Twitter\nBahasa,Indonesia\n", 2),
        ("satu hal,net\ndua hal,net\ntiga hal,net\n", 5),
    ],
)
def test_rows_of_words_above_a_header_are_data_only_if_they_repeat(above, rows):
    Path("late.csv").write_text(f"{above}text,label\nbagus sekali,pos\nburuk sekali,neg\n")
    assert len(read_contents("late.csv", None, ["label"]).joined()) == rows
