"""What `export` wrote, and what `delete` removed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pilah.reports.summaries import Note

if TYPE_CHECKING:
    from pilah.workflows.deletion import Deletion
    from pilah.workflows.use.exporting import Export


def export_notes(done: Export) -> list[Note]:
    names = ", ".join(pin.partition("==")[0] for pin in done.requirements)
    notes = [
        Note(f"Wrote {done.model}/{done.version} to {done.folder} ({done.megabytes:.1f} MB)."),
        Note(f"It needs only {names}. {done.folder / 'README.md'} shows how to use it."),
    ]
    if holders := " and ".join(done.holds_training_rows):
        warning = f"The model holds training rows, in its {holders}."
        notes.append(Note(f"{warning} Share it only with people who may see that data.", "doubt"))
    return notes


def deletion_notes(done: Deletion) -> list[Note]:
    freed = f"which freed {done.megabytes:.1f} MB"
    notes = [Note(f"Deleted {done.study} and its {done.trials:,} trials, {freed}.")]
    if done.versions:
        notes.append(Note(f"Still registered: {', '.join(done.versions)}"))
    if done.kept:
        files = "\n  ".join(done.kept)
        notes.append(Note(f"pilah did not write these files, so it left them:\n  {files}", "doubt"))
    return notes
