"""The failures that pilah expects. Each message names the cause and the cure."""

import os
import re
import shlex
from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 40
_PASSWORDS = (
    re.compile(r"(://[^:/@\s]*:)\S+(?=@)"),
    re.compile(r"((?:password|passwd|pwd|token)=)[^&\s'\"]+", re.IGNORECASE),
)


class PilahError(Exception):
    """A failure outside the user's input, such as a full disk or an unreachable server."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(without_passwords(message))


class InputError(PilahError, ValueError):
    """A file, flag or space that the user can mend."""

    exit_status = 2


class StoreRefusedError(PilahError):
    """MLflow's store cannot be used, and trying again will not help until the user acts."""


def unknown(kind: str, given: object, allowed: Iterable[object]) -> InputError:
    """The error for a name that is not among `allowed`, suggesting the nearest that is."""
    names = [str(name) for name in allowed]
    folded = {name.casefold(): name for name in names}
    nearest = get_close_matches(str(given).casefold(), folded, n=1)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    choices = f" Choose from: {listed}." if names else ""
    return InputError(f"There is no {kind} {str(given)!r}.{hint}{choices}")


def storage_fault(error: Exception) -> str | None:
    """The cause in a few words, if the error came from a disk or from a study's database."""
    from_database = type(error).__module__.startswith(("sqlalchemy.", "optuna.exceptions"))
    if not (isinstance(error, OSError) or from_database):
        return None
    return getattr(error, "strerror", None) or str(error).partition("\n")[0]


def without_passwords(text: str) -> str:
    """The text with the password of any address in it hidden."""
    for pattern in _PASSWORDS:
        text = pattern.sub(r"\1***", text)
    return text


def quoted(word: str) -> str:
    """A word as it must be typed in this system's shell."""
    if os.name != "nt":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w@+=:./\\-]+", word) else '"' + word.replace('"', '\\"') + '"'
