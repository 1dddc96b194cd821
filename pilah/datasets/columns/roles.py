"""What each column is: a text, a number, a category, or something that says nothing of a row."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from pilah import cells
from pilah.cells import quantities
from pilah.datasets.files.headers import unnamed
from pilah.datasets.files.tables import DECLARED
from pilah.records import Array, Role

LEXICON_SCORE = "lexicon_score"

_SAMPLE = 1000
_FEW = 20
_SERIAL = re.compile(r"\D*0*\d{1,5}(?:[.,]0)?")
_WHOLE = re.compile(r"\d+(?:[.,]0)?")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TEXT = _words(
    "text teks tweet tweets review ulasan comment komentar title judul sentence kalimat question "
    "pertanyaan message pesan content konten isi caption headline description deskripsi keluhan"
)
_ID = _words("id uuid guid nik nim nis nisn nip npm nkk nomor nomer telp telepon phone email url")
_ID_ALONE = _words("index indeks idx row baris urut # hp kk file link permalink alamat address")
_CODE = _words("kode code zip zipcode postcode kodepos rt rw")
_PERSON = _words(
    "nama name names surname lengkap full first last depan belakang user username screen author "
    "penulis pengguna akun account handle anak balita bayi ibu ayah ortu orang tua wali pasien "
    "patient siswa student mahasiswa responden respondent customer pelanggan child mother father "
    "kader peserta karyawan employee passenger reviewer display kandung"
)
_SOMEONE = _words(
    "nik nim nis nisn nip npm mrn rm medis bpjs anak balita bayi pasien patient siswa student "
    "mahasiswa responden respondent child peserta participant karyawan employee subject subjek"
)
_ALWAYS_SOMEONE = _words("nik nim nis nisn nip npm mrn")
_MEASURE = _words("length panjang usage count jumlah total harga price gaji salary income amount")
_WHEN = _words("tanggal tgl date day hari time waktu timestamp created scraped dob periode period")
_CALENDAR_NUMBER = re.compile(
    # A spreadsheet's day number, 20240817, or the seconds since 1970.
    r"[345]\d{4}(?:\.\d+)?|(?:19|20)\d\d[01]\d(?:[0-3]\d)?|1\d{9}(?:\d{3})?"
)
CALENDAR_DATE = "it is a calendar date, and new rows will have other dates"
_REPEATS = "it is an identifier that repeats, in a few rows for each value"


@dataclass(frozen=True)
class Guess:
    """What a column seems to be, before the user's flags and the search for leaks have a say."""

    role: Role
    """How the column is read, if it is used."""
    objection: str | None = None
    """Why it is left out by default, to follow "because"."""
    holds: str | None = None
    """"dates", as days, or one of the `KINDS` of identifier in `origins.identifiers`."""


def words_in(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return re.findall(r"[^\W_]+|#", spaced.lower()) or [header]


def guess(values: pd.Series) -> Guess:
    """Judge a column by its header and a sample of its cells, whatever type they are stored as."""
    name = str(values.name)
    words, counts = words_in(name), _sampled(values)
    if cells.key(name) == cells.key(LEXICON_SCORE):
        return Guess("number", "it is the score from which the labels were made")
    if not counts:
        return Guess("category")
    numeric = counts
    if not quantities.plain_lines(list(counts)):
        numeric = Counter({cell: n for cell, n in counts.items() if quantities.is_quantity(cell)})
    # A small file can hold a few remarks such as "not weighed" among many different numbers.
    if numeric.total() >= (0.7 if len(numeric) > _FEW else 0.9) * counts.total():
        found = _number(values, numeric, words)
    else:
        found = _string(values, counts, words)
    if _names_someone(words) and found.holds != "dates" and not _is_count(counts, found):
        repeats = found.objection is None or len(counts) < 0.9 * counts.total()
        found = Guess(found.role, _REPEATS if repeats else found.objection, "person")
    if found.holds in ("id", "person") and all(map(_SERIAL.fullmatch, counts)):
        found = replace(found, holds=f"serial {found.holds}")
    if (
        unnamed(name)
        and not found.objection
        and 2 * (cells.texts(values) != "").sum() < len(values)
    ):
        return Guess(found.role, "it has no header and few cells")
    return found if found.objection else _as_declared(found, values, counts)


def _as_declared(found: Guess, values: pd.Series, counts: Counter[str]) -> Guess:
    """The guess, corrected by the type that a file of Weka, Orange, SPSS or Stata declares."""
    declared = values.attrs.get(DECLARED, {}).get(values.name)
    # Orange keeps texts as meta columns, and Weka imports them as categories.
    if (
        found.role == "text"
        and declared != "ignored"
        and (_varied(counts) or declared != "category")
    ):
        return found
    if declared in ("ignored", "meta"):
        return Guess(found.role, "it is marked in the file as no feature")
    if declared == "text":
        return Guess("text") if found.role == "category" and _varied(counts) else found
    if declared == "category" or (
        declared == "number" and all(map(quantities.is_quantity, counts))
    ):
        return replace(found, role=declared)
    return found


def _sampled(values: pd.Series) -> Counter[str]:
    """How often each spelling occurs among a sample of the cells that hold something."""
    order = _shuffled(len(values))
    counts: Counter[str] = Counter()
    for block in np.split(order, [_SAMPLE, 10 * _SAMPLE]):
        counts.update(filter(None, cells.listed(cells.texts(values.take(block)).array)))
        if counts.total() >= _SAMPLE // 2 or len(values) <= _SAMPLE:
            break
    return counts


@lru_cache(maxsize=1)
def _shuffled(length: int) -> Array:
    return np.random.default_rng(0).permutation(length)


def _varied(counts: Counter[str]) -> bool:
    return len(counts) > _FEW or 2 * len(counts) > counts.total()


def _names_an_id(words: list[str]) -> bool:
    numbered = (words[:1] == ["no"] and words[1:2] != ["of"]) or words[-1:] == ["no"]
    return bool(_ID.intersection(words)) or numbered or _ID_ALONE.issuperset(words)


def _names_someone(words: list[str]) -> bool:
    """Whether the header is like NIK, patient_id or "No RM"."""
    numbered = _names_an_id(words) or words[0] in ("kode", "code")
    return bool(_ALWAYS_SOMEONE.intersection(words) or (numbered and _SOMEONE.intersection(words)))


def _is_count(counts: Counter[str], found: Guess) -> bool:
    """Whether the cells are too few or too long to be identifiers, as under "punya NIK"."""
    wordy = not any(re.search(r"\d", cell) for cell in counts)
    return not found.objection and (wordy or len(counts) < 5 or found.role == "text")


def _mostly(counts: Counter[str], test: Callable[[str], object]) -> bool:
    commonest = counts.most_common(50)
    return sum(n for cell, n in commonest if test(cell)) >= 0.7 * sum(n for _, n in commonest)


def _number(values: pd.Series, counts: Counter[str], words: list[str]) -> Guess:
    if _mostly(counts, quantities.is_date):
        return Guess("number", CALENDAR_DATE, "dates")
    if _WHEN.intersection(words) and all(map(_CALENDAR_NUMBER.fullmatch, counts)):
        days = all(len(cell.partition(".")[0]) == 5 for cell in counts)
        return Guess("number", CALENDAR_DATE, "dates" if days else None)
    identifier = _names_an_id(words) or unnamed(str(values.name))
    whole = all(map(_WHOLE.fullmatch, counts))
    if whole and _counts_rows(values, counts, identifier):
        return Guess("number", "it numbers the rows", "id")
    digits = set(map(len, counts))
    long = whole and min(digits) >= 9 and (max(digits) >= 13 or len(digits) == 1)
    measured = _MEASURE.intersection(words)
    if _varied(counts) and not measured and (long or _names_an_id(words) or (whole and identifier)):
        return Guess("category", "it holds ID numbers", "id")
    if whole and str(values.name).isdecimal() and _like_ids(values, counts):
        return Guess("category", "it holds ID numbers", "id")
    coded = whole and (_CODE.intersection(words) or "id" in words)
    return Guess("category" if coded else "number")


def _like_ids(values: pd.Series, counts: Counter[str]) -> bool:
    """Whether whole numbers without a header are IDs: nearly all different, and long or rising.

    Sums of money are long too, but round. Beyond the first column, IDs must have one length.
    """
    if len(counts) <= _FEW or len(counts) < 0.85 * counts.total():
        return False
    read, first = cells.numbers(values, "point").dropna(), values.name == "1"
    if (read % 10 == 0).mean() > 0.5:
        return False
    if first:
        return bool(read.median() >= 10_000 or (read.is_unique and read.is_monotonic_increasing))
    return bool(read.min() >= 100_000) and len(set(map(len, counts))) == 1


def _counts_rows(values: pd.Series, counts: Counter[str], identifier: bool) -> bool:
    if len(values) < 5 or not (identifier or len(counts) >= 0.95 * counts.total()):
        return False
    read = cells.numbers(values, "point").dropna().to_numpy()
    steps = np.diff(read if identifier else np.sort(read))
    return bool(len(steps) and (steps == 1).mean() >= 0.8 and (identifier or read.min() <= 1))


def _string(values: pd.Series, counts: Counter[str], words: list[str]) -> Guess:
    if _mostly(counts, quantities.first_of_month):
        return Guess("category", CALENDAR_DATE)
    length = sum(len(cell.split()) * n for cell, n in counts.items()) / counts.total()
    unique = len(counts) / counts.total()
    # "id" is also the code for Indonesian, as in text_id, so sentences are never IDs.
    if _varied(counts) and _names_an_id(words) and (length < 3 or _ID_ALONE.issuperset(words)):
        return Guess("text", "it holds IDs or addresses", "id")
    handle = "".join(words).endswith(("username", "screenname"))
    if _varied(counts) and (handle or _PERSON.issuperset(words)) and length <= 6:
        return Guess("text", "it holds names", "id")
    if length >= 6 or (_TEXT.intersection(words) and (_varied(counts) or length >= 2)):
        return Guess("text")
    if length >= 1.5 and _varied(counts) and (unique > 0.5 or length >= 3):
        return Guess("text")
    joined = "".join(counts)
    coded = bool(re.search("[0-9/@]", joined))
    if len(counts) > _FEW and unique > 0.9 and len(joined) > 12 * len(counts) and not coded:
        return Guess("text")  # a script without spaces, or hashtags
    if len(counts) > _FEW and (unique > 0.9 or (coded and re.search("[a-zA-Z-]", joined))):
        # A sample holds few repeats of each value, so the whole column is counted.
        rows = cells.texts(values).value_counts().drop("", errors="ignore")
        if len(rows) > 0.9 * rows.sum():
            return Guess("text", "nearly every row has a value of its own, like an ID", "id")
        if unique > 0.9 or (len(rows) >= 50 and rows.mean() <= 8 and rows.max() <= _FEW):
            return Guess("category", _REPEATS, "id")
    return Guess("category")
