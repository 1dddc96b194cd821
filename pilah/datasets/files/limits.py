"""How much pilah reads. Each limit is far above the files that people really bring."""

from dataclasses import dataclass

from pilah.errors import InputError


@dataclass(frozen=True)
class Limit:
    """The most of some `unit` that a file may have, and what to tell a user whose file has more."""

    most: int
    unit: str
    cure: str

    def check(self, amount: int, what: str) -> None:
        if amount > self.most:
            raise InputError(f"{what} has more than {self.most:,} {self.unit}. {self.cure}")


FILE_BYTES = Limit(2_000_000_000, "bytes", "Use a sample of its rows.")
UNPACKED_BYTES = Limit(1_000_000_000, "bytes when unpacked", "Save it as CSV, or use fewer rows.")
PACKED_FILES = Limit(200_000, "files", "Unpack it, and name the folder or the files to read.")
SHEET_CELLS = Limit(
    50_000_000,
    "cells, counting empty ones",
    "Delete stray cells far from the table, or save as CSV.",
)
TABLE_CELLS = Limit(500_000_000, "cells", "Use a sample of its rows.")
COLUMNS = Limit(10_000, "columns", "Check that each example is a row, and not a column.")
CELL_LENGTH = Limit(1_000_000, "characters in one cell", "Shorten or split that text.")
LINE_LENGTH = Limit(20_000_000, "characters on one line", "Save it with one row on each line.")
CLASSES = Limit(1_000, "classes", "Check --label, or join classes with --merge.")
