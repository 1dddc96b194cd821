"""Run pilah, or its tests, from a fresh clone. The first use sets up .venv beside this file.

python run.py search example --time 30s    any pilah command
python run.py test                         the tests; further words go to pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    pins = ROOT / "constraints.txt"
    recipe = pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    done = HOME / f"installed{extras}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if done.exists():
        return
    print("Setting up .venv. This takes a few minutes, once.", file=sys.stderr)
    if not any(HOME.glob("installed*")):
        venv.create(HOME, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-c", pins.name, "-e", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The set-up failed. Mend the cause above and run this again.")
    # pip compiles no editable install, and where Python may keep no bytecode, every process would.
    subprocess.call([str(PYTHON), "-m", "compileall", "-q", "pilah"], cwd=ROOT, stdout=sys.stderr)
    done.touch()


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pilah needs Python 3.11 or later.")
    if words[:1] == ["test"]:
        install("[dev]")
        # The tests start many processes, each of which would compile whatever was edited.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        # Each worker takes neighbouring tests, so that few fixtures are made by both.
        pytest = [str(PYTHON), "-m", "pytest", "-n", "2", "--dist", "worksteal"]
        return subprocess.call([*pytest, *words[1:]], cwd=ROOT)
    install("")
    process = subprocess.Popen([str(PYTHON), "-m", "pilah", *words])
    while process.poll() is None:
        # pilah gets Ctrl-C too, and stops in its own time.
        with suppress(KeyboardInterrupt):
            process.wait()
    print("(In this clone, type `python run.py` in place of `pilah`.)", file=sys.stderr)
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
