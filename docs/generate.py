"""Write the reference pages from the code: python docs/generate.py"""

from pathlib import Path

import typer

from pilah.cli.app import app
from pilah.cli.help import usage
from pilah.spaces.components import HEADS, SLOTS, TEXT
from pilah.spaces.settings import Range, spelled

HERE = Path(__file__).resolve().parent
NOTICE = "<!-- Written by docs/generate.py. Change the code, and run that. -->"

COMMANDS = """\
# Commands

`DATA` is a file or a dataset's name, and several files with the same columns are one dataset.
`MODEL` is `name` (its champion), `name@alias` or `name/3`.

With `--json`, a command prints one JSON value on standard output and all else on standard error.

| Exit status | Meaning |
| --- | --- |
| 0 | Success |
| 1 | A failure outside your input, such as a full disk |
| 2 | Input that you can mend |
| 3 | A refused promotion |
| 130 | Ctrl-C |

| Command | Main JSON keys |
| --- | --- |
| `search` | `study`, `metric`, `trials` (how many completed), `best` (a trial), `holdout` \
(`score`, `low`, `high`, or null), `model` (`name`, `version`, or null) |
| `trials` | A list, best first, of `number`, `state`, `name`, `score`, `std`, `params`, \
`metrics`, `fit_seconds`, `rows_per_second`, `run_id` |
| `inspect` | `rows`, `columns`, `classes`, `findings` |
| `promote` | `decision`, and the evidence |

In Python, `pilah.search`, `inspect`, `label`, `studies`, `trials`, `compare`, `report`, `register`,
`promote`, `rollback`, `predict` and `evaluate` do what the commands do, and `pilah.versions` is
`pilah models`. `pilah.load_model` gives the model itself. Bad input raises `pilah.InputError`.
"""

COMPONENTS = """\
# Components

Everything that a [space](spaces.md) can name. "Searched" is what a bare name tries.
"""


def table(headers, rows):
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in lines)


def commands():
    sections = []
    for name, command in typer.main.get_command(app).commands.items():
        rows = [[f"`{usage(p)}`", p.help or ""] for p in command.params if p.name != "as_json"]
        flags = f"\n{table(['Argument', 'Meaning'], rows)}\n" if rows else ""
        sections.append(f"## pilah {name}\n\n{' '.join(command.help.split())}\n{flags}")
    return "\n".join([NOTICE, COMMANDS, *sections])


def tried(distribution):
    if isinstance(distribution, Range):
        return f"{distribution.low:g} to {distribution.high:g}" + ", log scale" * distribution.log
    return ", ".join(map(spelled, distribution or ()))


def components():
    sections = []
    for slot, members in {"text": {"text": TEXT}, **SLOTS, "head": HEADS}.items():
        rows = []
        for name, component in members.items():
            hyperparameters = [
                [
                    f"`{key}`",
                    spelled(hyperparameter.default),
                    tried(hyperparameter.tried),
                    hyperparameter.allowed,
                ]
                for key, hyperparameter in component.hyperparameters.items()
            ]
            for index, hyperparameter in enumerate(hyperparameters or [[""] * 4]):
                rows.append(["" if index else f"`{name}`", *hyperparameter])
        headers = ["Name", "Setting", "Default", "Searched", "Allowed"]
        sections.append(f"## {slot}\n\n{table(headers, rows)}\n")
    return "\n".join([NOTICE, COMPONENTS, *sections])


PAGES = {"commands.md": commands, "components.md": components}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (HERE / page).write_text(write(), encoding="utf-8", newline="\n")
