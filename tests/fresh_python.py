"""The command that runs a script in a new Python process."""

import sys

# Looking for garbage among the libraries' objects takes a quarter of a short script's time.
_LITTLE_COLLECTING = "import atexit, gc; gc.set_threshold(100_000); atexit.register(gc.freeze)\n"


def python_command(script, *arguments, flags=()):
    return [sys.executable, *flags, "-c", _LITTLE_COLLECTING + script, *arguments]
