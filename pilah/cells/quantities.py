"""Numbers as people write them: 12,8 and 1.250.000, Rp 5.000 and 45%, ages in words, and dates.

Each cell is read by itself wherever it can be. Only 1.250, 1,250 and 01/02/2024 need a notation,
which other cells give away.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from math import isfinite, isnan, nan

from dateutil import parser

from pilah.cells import units
from pilah.errors import InputError

LONGEST = 60
"""The most characters that a cell may have and still be read as a number."""

_STRAY_CELLS = 5

UNSETTLED = ""
QUESTIONS = {"decimal": ("point", "comma"), "dates": ("dmy", "mdy")}
"""The two kinds of ambiguous cell, each named after its flag, with the ways to read it."""

_BEFORE = r"(?P<sign>[-+−(]?) ?(?:rp\.?|idr|usd|[$€£¥])? ?(?P<minus>-?)"
_AFTER = r"(?:[.,]-)? ?(?P<unit>%|[km]?g|gr|gram|[ckm]?m|m?l|mmhg|°c|[€$])?(?P<tail>[-)]?)"
_NUMBER = re.compile(rf"{_BEFORE}(?P<digits>[\d.,' ]*\d){_AFTER}")
_PLAIN = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]{1,20})?")
_PLAIN_LINES = re.compile(rf"(?:(?:{_PLAIN.pattern})?\n)*+")
_EITHER_LINE = re.compile(r"\.\d{3}\n")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SHOWS = r"\d*M(?:\d\d?|\d{4,})|(?:0|\d{4,})?M\d{3}|\d+(?:T\d{3})+(?:T\d{3}|M\d+)"
_SMALL, _LARGE, _YEAR = r"(?:0?[1-9]|1[0-2])", r"(?:1[3-9]|2\d|3[01])", r"[-/.]\d\d(?:\d\d)?\b.*"
CLUES = {
    name: re.compile(rf"\n *(?:{pattern}) *(?=\n)", re.IGNORECASE)
    for name, pattern in {
        "decimal": rf"{_BEFORE}{_EITHER.pattern}{_AFTER}",
        # A program that writes decimals leaves no comma, and seldom a zero at the end.
        "thousands": rf"{_BEFORE}[1-9]\d{{0,2}}(?:,\d{{3}}|\.\d\d0){_AFTER}",
        "point": _BEFORE + "(?:" + _SHOWS.replace("M", r"\.").replace("T", ",") + ")" + _AFTER,
        "comma": _BEFORE + "(?:" + _SHOWS.replace("M", ",").replace("T", r"\.") + ")" + _AFTER,
        "dates": rf"0?(?P<first>[1-9]|1[0-2])[-/.](?!0?(?P=first)\b){_SMALL}{_YEAR}",
        "dmy": rf"{_LARGE}[-/.]{_SMALL}{_YEAR}",
        "mdy": rf"{_SMALL}[-/.]{_LARGE}{_YEAR}",
    }.items()
}

_SPAN = re.compile(rf"(\d+(?:[.,]\d+)?) ?({'|'.join(units.AGE_WORDS)})\b")
_AGE = re.compile(rf"(?:{_SPAN.pattern}(?:[-,. ]|dan|and)*)+")

_WORDED = re.compile(r"[^\d\s.,+-]")
_ABOVE_ONE = re.compile(r"(?<![\d.,])0*(?:[2-9]|1\d|1[.,]0*[1-9])")

_DATE = re.compile(
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    r"|(?:[a-z']+,? )?(?:\d\d?[- /][a-z]{3,9}\.?[- /]|[a-z]{3,9}\.? \d\d?,? )\d\d(?:\d\d)?)"
    r"(?:[ t,:].*)?"
)
# Spreadsheets count days from here, so a date that lost its format keeps its value.
DAY_ZERO = datetime(1899, 12, 30)


class _Calendar(parser.parserinfo):  # type: ignore[misc,unused-ignore]
    """Teaches dateutil's parser the Indonesian names of months, weekdays and time zones."""

    JUMP = [*parser.parserinfo.JUMP, "wib", "wita", "wit", "pukul"]  # noqa: RUF012
    JUMP += ["senin", "selasa", "rabu", "kamis", "jumat", "sabtu", "minggu"]
    MONTHS = [  # noqa: RUF012
        (*english, *indonesian.split("/"))
        for english, indonesian in zip(
            parser.parserinfo.MONTHS,
            "januari februari/pebruari maret april mei juni juli agustus/agu/agt/ags "  # noqa: SIM905
            "september oktober/okt nopember/nop desember/des".split(),
            strict=True,
        )
    ]


_DATES = parser.parser(_Calendar())


def clues(cells: Sequence[str], wanted: Iterable[str] = CLUES) -> set[str]:
    """Which of the `QUESTIONS` these cells raise, and which of the answers other cells show."""
    if plain_lines(cells):
        wanted = [name for name in wanted if name in ("decimal", "thousands", "point")]
    lines = "\n".join(["", *cells, ""]).replace("\xa0", " ")
    return {name for name in wanted if CLUES[name].search(lines)}


def settled(question: str, column: Collection[str], file: Collection[str] = ()) -> str:
    """The answer that a column's clues give, or else the whole file's, or else UNSETTLED."""
    for shown in (column, file):
        if answers := [answer for answer in QUESTIONS[question] if answer in shown]:
            if len(answers) == 1:
                return answers[0]
            break
    return "point" if question == "decimal" and "thousands" not in column else UNSETTLED


def read(
    cells: Sequence[str],
    header: str,
    notation: str | None = None,
    unit: str | None = None,
    lenient: bool = False,
) -> list[float]:
    """Each cell's number, or NaN. Without a notation, the cells themselves must settle it.

    Dates become days. Percentages become fractions, unless the header says per cent. Given the
    `unit` of training, a cell is converted to it or refused. Without one, the header's unit is
    used, and failing that ages become months. If `lenient`, a refused cell becomes NaN, unless most
    are refused.
    """
    if plain := read_plain(cells, notation, unit):
        return plain
    column = _Column(cells, header, notation, unit)
    values = [column.number(cell.strip()) for cell in cells]
    column.check_refused(max(_STRAY_CELLS, len(cells) // 2) if lenient else 0)
    if unit is None:
        column.check_one_unit()
    return values


def read_plain(cells: Sequence[str], notation: str | None, unit: str | None) -> list[float]:
    """What `read` gives if each cell is plain and means what it means to Python. Else nothing."""
    if unit in (units.MIXED_AGES, units.PERCENTAGES) or not (lines := plain_lines(cells)):
        return []
    doubtful = notation != "point" and _EITHER_LINE.search(lines)
    if doubtful and (notation is not None or settled("decimal", clues(cells)) != "point"):
        return []
    return [float(cell) if cell else nan for cell in cells]


def plain_lines(cells: Sequence[str]) -> str:
    """The cells one to a line, if each is empty or a number such as -12.5, and otherwise "".

    Most columns of a wide table are like that, and need none of the work on single cells.
    """
    if not all(map(_PLAIN.fullmatch, filter(None, cells[:1]))):
        return ""
    lines = "\n".join([*cells, ""])
    return lines if lines.count("\n") == len(cells) and _PLAIN_LINES.fullmatch(lines) else ""


def unit_of(cells: Sequence[str], header: str) -> str:
    """The unit to keep these training cells in: the header's, or else the one they are written in.

    A bare number then needs no conversion, so numbers that were read once can be read again.
    """
    column = _Column(cells, header, "point")
    for cell in cells if _WORDED.search("".join(cells)) else ():
        column.number(cell.strip())
    column.check_refused()
    column.check_one_unit()
    if not column.met:
        fractions = not any(map(_ABOVE_ONE.search, cells))
        return column.named or (units.FRACTION if fractions else units.BARE)
    unit = next(iter(column.met))
    if unit == units.PERCENTAGES and column.bare:
        return units.FRACTION
    if unit not in units.AGES or column.named in units.AGES:
        return column.kept_in(unit)
    return "months" if column.bare else units.MIXED_AGES if len(column.met) > 1 else unit


class _Column:
    """Reads the cells of one column, noting the units that it meets."""

    def __init__(
        self, cells: Sequence[str], header: str, notation: str | None, unit: str | None = None
    ) -> None:
        self.cells, self.header, self.notation, self.unit = cells, header, notation, unit
        self.named = units.in_header(header)
        self.met: dict[str, str] = {}
        self.bare = self.years = ""
        self.refused: list[tuple[str, str]] = []
        """Each cell that cannot be converted, with the unit that was wanted."""

    def kept_in(self, unit: str) -> str:
        if self.unit is not None:
            return self.unit
        if self.named and units.ratio(unit, self.named):
            return self.named
        return "months" if unit in units.AGES else unit

    def check_refused(self, allowed: int = 0) -> None:
        if len(set(self.refused)) > allowed:
            cell, unit = self.refused[0]
            raise InputError(
                f"{cell!r} in column {self.header!r} cannot be read as in training, which had "
                f"{units.described(unit)}."
            )

    def check_one_unit(self) -> None:
        kept = {self.kept_in(unit): cell for unit, cell in self.met.items()}
        mixed = [self.bare, self.years] if self.bare and self.years else list(kept.values())
        if len(mixed) > 1:
            raise InputError(
                f"Column {self.header!r} mixes units, as in {mixed[0]!r} and {mixed[1]!r}. Use one "
                "unit, or name the unit of the bare numbers in the header, as in 'Usia (tahun)'."
            )

    def number(self, cell: str) -> float:
        if not cell or len(cell) > LONGEST:
            return nan
        if cell[-4:-3] not in (".", ",") and "_" not in cell:
            try:
                value = float(cell.replace(",", "."))
            except ValueError:
                pass
            else:
                return self._bare(value, cell) if isfinite(value) else nan
        cell = " ".join(unicodedata.normalize("NFKC", cell).lower().split()).replace("−", "-")
        try:
            if _DATE.fullmatch(cell):
                return self._date(cell)
            if match := _NUMBER.fullmatch(cell):
                return self._amount(match)
            if _AGE.fullmatch(cell):
                return self._age(cell)
        except InputError:
            raise
        except (ValueError, OverflowError):
            return nan
        return {"true": 1.0, "false": 0.0}.get(cell, nan)

    def _amount(self, match: re.Match[str]) -> float:
        digits, unit = match["digits"], match["unit"]
        if _EITHER.fullmatch(digits):
            mark = "." if self._answer("decimal", match[0]) == "point" else ","
            digits = digits if mark in digits else digits[:-4] + digits[-3:]
        elif grouped := _GROUPED.fullmatch(digits):
            digits = digits.replace(grouped[1], "")
        if unit == "%" and self.named == units.PER_CENT:
            unit = units.PER_CENT
        negative = match["sign"] in ("-", "(") or match["minus"] or match["tail"] == "-"
        exponent = "e-2" if unit == "%" else ""
        value = float(("-" if negative else "") + digits.replace(",", ".") + exponent)
        if not unit:
            return self._bare(value, match[0])
        return self._converted(value, units.standard(unit), match[0])

    def _age(self, cell: str) -> float:
        spans = [(float(n.replace(",", ".")), units.AGE_WORDS[w]) for n, w in _SPAN.findall(cell)]
        if self.named not in units.AGES and all(unit == "years" for _, unit in spans):
            self.years = cell
        return sum(self._converted(count, unit, cell) for count, unit in spans)

    def _bare(self, value: float, cell: str) -> float:
        if self.unit == units.MIXED_AGES or (self.unit == units.PERCENTAGES and abs(value) > 1):
            return self._refuse(cell, self.unit)
        self.bare = cell
        return value

    def _converted(self, value: float, unit: str, cell: str) -> float:
        self.met.setdefault(unit, cell)
        ratio = units.ratio(unit, self.kept_in(unit))
        if ratio is None:
            return self._refuse(cell, self.kept_in(unit))
        return value * ratio[0] / ratio[1]

    def _refuse(self, cell: str, unit: str) -> float:
        self.refused.append((cell, unit))
        return nan

    def _date(self, cell: str) -> float:
        try:
            moment = datetime.fromisoformat(cell.upper())
        except ValueError:
            either = "dates" in clues([cell], ["dates"])
            order = self._answer("dates", cell) if either else None
            moment = _DATES.parse(cell, DAY_ZERO, dayfirst=order == "dmy")
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
        return (moment - DAY_ZERO) / timedelta(days=1)

    def _answer(self, question: str, cell: str) -> str:
        if self.notation is None:
            self.notation = settled(question, clues(self.cells))
        if self.notation == UNSETTLED:
            first, second = QUESTIONS[question]
            raise InputError(
                f"{cell!r} in column {self.header!r} can be read in two ways, and no other cell "
                f"shows which. Say so with --{question} {first} or --{question} {second}."
            )
        return self.notation


def is_quantity(cell: str) -> bool:
    """Whether the cell is a number, an age or a date in any notation."""
    if _PLAIN.fullmatch(cell):
        return True
    return not cell.isalpha() and not isnan(_Column((), "", "point").number(cell.strip()))


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(" ".join(cell.lower().split()))) and is_quantity(cell)


def first_of_month(cell: str) -> str:
    """The first day of the month that a cell such as "2024-03" or "Maret 2024" names, or ""."""
    parts = re.fullmatch(r"([a-z]{3,9}|\d+)\.?[- /']+(\d+)", cell.strip().lower())
    if parts and re.fullmatch(r"(?:19|20)\d\d", parts[1]):
        year, month = parts[1], parts[2]
    elif parts and re.fullmatch(r"(?:19|20)\d\d" + r"|\d\d" * parts[1].isalpha(), parts[2]):
        year, month = f"20{parts[2]}"[-4:], str(_DATES.info.month(parts[1]) or parts[1])
    else:
        return ""
    return f"{year}-{int(month):02}-01" if re.fullmatch(_SMALL, month) else ""
