"""Making sure that the installed Sastrawi is the one whose stems and stop words models rely on."""

from contextlib import suppress

from pilah.errors import PilahError


def check_sastrawi() -> None:
    """Raise PilahError if the folder `Sastrawi` holds anything but PySastrawi 1.2.1 or later.

    The older package Sastrawi installs into the same folder, and removing it leaves that empty.
    Its stems and stop words differ, so a model that ran on them would change its answers.
    """
    with suppress(ImportError):
        from Sastrawi.Stemmer.Context.Visitor.VisitorProvider import VisitorProvider

        if hasattr(VisitorProvider(), "prefix_visitors"):
            return
    raise PilahError(
        "Indonesian stems and stop words need PySastrawi 1.2.1, but it is older, missing, or "
        "overwritten by the package Sastrawi. Run `pip uninstall -y Sastrawi`, and then "
        '`pip install --force-reinstall "PySastrawi>=1.2.1,<1.3"`. Code that imports Sastrawi '
        "keeps working."
    )
