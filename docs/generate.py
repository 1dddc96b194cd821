"""Write the reference pages from the code: python docs/generate.py"""

import ast
import inspect
import re
import textwrap
from dataclasses import fields, is_dataclass
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import typer

import pilah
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
(`score`, `low`, `high`, or null), `model` (`name`, `version`, or null), \
`against` (the `cost` against `auto`, or null) |
| `trials` | A list, best first, of `number`, `state`, `name`, `score`, `std`, `params`, \
`metrics`, `fit_seconds`, `rows_per_second`, `megabytes`, `run_id` |
| `inspect` | `rows`, `columns`, `classes`, `findings` |
| `explain MODEL` | `summary`, `notes`, `missing`, `influences`, and `members`, each with \
`weight`, `rules`, `odds_ratios` and `words` |
| `promote` | `decision`, and the evidence |

In Python, [functions of the same names](api.md) take the flags as keywords. `pilah.versions` is
`pilah models`.
"""

COMPONENTS = """\
# Components

Everything that a [space](spaces.md) can name. "Searched" is what a bare name tries.
"""

API = """\
# Python API

[From Python](python.md) is the guide. Every name here is an attribute of `pilah`, and `help` shows
the same text. Bad input raises `InputError`. Each example starts from this:

```python
{prelude}
```
"""

PRELUDE = """\
import pilah

pilah.search("example", name="forum", model="forum", trials=3)"""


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


def sections(thing):
    """The parts of a numpy-style docstring by their headings. The opening one's is ""."""
    opening, *rest = re.split(r"^(\w+)\n-{3,}\n", inspect.getdoc(thing), flags=re.MULTILINE)
    return {"": opening, **dict(zip(rest[::2], rest[1::2], strict=True))}


def entries(section):
    """The name, type and meaning of each entry in a section such as Parameters."""
    found = re.findall(r"^(\S.*?)(?: : (.*))?\n((?:    .*\n?)+)", section, re.MULTILINE)
    return [(name, kind, one_line(meaning)) for name, kind, meaning in found]


def documented():
    """The functions, and the estimator, by name."""
    exported = {name: getattr(pilah, name) for name in pilah.__all__}
    return {n: x for n, x in exported.items() if inspect.isfunction(x) or n == "AutoClassifier"}


def one_line(text):
    return " ".join((text or "").split())


def api():
    described = documented()
    index = [
        [f"[`{name}`](#{name.lower()})", one_line(sections(thing)[""].partition("\n\n")[0])]
        for name, thing in described.items()
    ]
    parts = [NOTICE, API.format(prelude=PRELUDE), table(["Name", "Does"], index) + "\n"]
    parts += [_callable(name, thing) for name, thing in described.items()]
    parts.append("## Types\n")
    for name in pilah.__all__:
        if name not in described:
            parts.append(_type(name, getattr(pilah, name)))
    return "\n".join(parts)


def _callable(name, thing):
    parameters = inspect.signature(thing).parameters.values()
    shown = [_parameter(p) for p in parameters if p.kind == p.POSITIONAL_OR_KEYWORD]
    shown += ["*, ..."] * (len(shown) < len(parameters))
    parts = [f"## {name}", f"`pilah.{name}({', '.join(shown)})`"]
    for heading, text in sections(thing).items():
        if heading == "Examples":
            parts.append(f"```pycon\n{text.strip()}\n```")
        elif heading == "Returns":
            parts += [f"Returns {_linked(kind)}. {meaning}" for kind, _, meaning in entries(text)]
        elif heading in ("Parameters", "Attributes"):
            rows = [[f"`{name}`", kind, meaning] for name, kind, meaning in entries(text)]
            parts.append(table([heading[:-1], "Type", "Meaning"], rows))
        else:
            parts.append(text.strip())
    return "\n\n".join(parts) + "\n"


def _parameter(parameter):
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return parameter.name + default


def _linked(kind):
    def link(word):
        return f"[{word[0]}](#{word[0].lower()}-type)" if word[0] in pilah.__all__ else word[0]

    return re.sub(r"[A-Z]\w+", link, kind)


def _type(name, kind):
    if not (inspect.isclass(kind) and kind.__module__.startswith("pilah")):
        source = import_module(f"pilah.{pilah._MODULE_OF[name]}")
        return f"### {name} (type)\n\n{_attribute_docs(source)[name]}\n"
    docs = {}
    for base in reversed(kind.__mro__):
        docs |= _attribute_docs(base) if base.__module__.startswith("pilah") else {}
    rows = [
        [f"`{f.name}`", docs.get(f.name, "")] for f in (fields(kind) if is_dataclass(kind) else ())
    ]
    for member, value in vars(kind).items():
        if member[0] != "_" and (inspect.isfunction(value) or isinstance(value, property)):
            meaning = one_line((value.__doc__ or "").partition("\n\n")[0])
            rows.append([f"`{member}{'()' * callable(value)}`", meaning])
    bare = ", ".join(member for member, meaning in rows if not meaning)
    described = [row for row in rows if row[1]]
    parts = [f"### {name} (type)", inspect.getdoc(kind)]
    parts += [table(["Member", "Meaning"], described)] * bool(described)
    parts += [f"It {'also ' * bool(described)}has {bare}."] * bool(bare)
    return "\n\n".join(parts) + "\n"


def _attribute_docs(owner):
    """The strings that follow the annotated names of a class or a module."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(owner)))
    body = tree.body[0].body if inspect.isclass(owner) else tree.body
    return {
        name.target.id: one_line(string.value.value)
        for name, string in pairwise(body)
        if isinstance(name, ast.AnnAssign) and isinstance(string, ast.Expr)
    }


PAGES = {"api.md": api, "commands.md": commands, "components.md": components}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (HERE / page).write_text(write(), encoding="utf-8", newline="\n")
