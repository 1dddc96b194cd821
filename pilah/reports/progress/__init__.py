"""A search's progress, shown in the way that suits where it runs."""

from pilah.reports.displays.kernel import in_notebook
from pilah.reports.progress.state import Progress


def progress_display(shown: bool = True) -> Progress:
    """A listener that updates a notebook's cell, or else prints on standard error."""
    if not shown:
        return Progress()
    if in_notebook():
        from pilah.reports.progress.notebook import NotebookProgress

        return NotebookProgress()
    from pilah.reports.progress.terminal import TerminalProgress

    return TerminalProgress()
