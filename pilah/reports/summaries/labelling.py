"""How much of some texts a lexicon knew, and which words decided their labels."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pilah.workflows.labelling import LabellingSummary


def coverage(summary: LabellingSummary) -> list[str]:
    share = summary.known_words / max(summary.words, 1)
    lines = [
        f"The lexicon knew {summary.known_words:,} of {summary.words:,} words ({share:.1%}).",
        f"Neutral for want of evidence: {summary.empty:,} rows with nothing left after cleaning, "
        f"and {summary.unmatched:,} with no word that the lexicon knew.",
    ]
    if dropped := summary.dropped_entries:
        lines.append(
            f"Entries that did not count, being stop words: {len(dropped):,} of "
            f"{summary.entries:,} ({', '.join(dropped[:5])}{', ...' if dropped[5:] else ''}). "
            "--protected-words or --skip stop-words makes them count."
        )
    if summary.drivers:
        drivers = ", ".join(f"{word} {total:+,g}" for word, total in summary.drivers.items())
        lines.append(f"Most weight came from: {drivers}.")
        lines.append("If one of those is only the topic, list it in a file for --stop-words.")
    return lines
