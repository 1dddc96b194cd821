"""Finding a space's YAML and turning it into plain values."""

import re
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from pilah.datasets.files.decoding import open_text
from pilah.errors import InputError, unknown

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
"""Counted after anchors are expanded."""

_BUILT_IN = resources.files("pilah.spaces") / "builtin"


class _Loader(yaml.SafeLoader):
    """PyYAML's safe loader, but it reads 1e-3 as a number and not as a string."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$"), list("-+0123456789")
)


def built_in() -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _BUILT_IN.iterdir())


def space_text(name: str) -> tuple[str, str]:
    """The name and the YAML of a built-in space or a file."""
    if name in built_in():
        return name, (_BUILT_IN / f"{name}.yaml").read_text(encoding="utf-8")
    path = Path(name)
    if not path.is_file():
        raise unknown("built-in space or file", name, built_in())
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{name} is over {MOST_BYTES:,} bytes, too large for a space.")
    try:
        with open_text(path) as file:
            lines = file.read().splitlines()
    except UnicodeError as error:
        raise InputError(f"{name} is not a text file. Save the space as UTF-8.") from error
    # Text pasted from a web page brings no-break spaces.
    return path.stem, "\n".join(lines).replace("\xa0", " ") + "\n"


def values_of(text: str, name: str) -> Any:
    """Parse a space's YAML into dictionaries and lists. `name` is used in error messages."""
    loader = _Loader(text)
    try:
        root = loader.get_single_node()
        _check(root, name)
        return None if root is None else loader.construct_document(root)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        mark = getattr(error, "problem_mark", None)
        where = "" if mark is None else f" at line {mark.line + 1}"
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(f"The space {name} is not valid YAML{where}: {problem}.") from error


def _check(root: yaml.Node | None, name: str) -> None:
    """Refuse what PyYAML lets pass: a key given twice, and anchors that expand without end."""
    waiting, seen = [root], 0
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            waiting += [part for pair in node.value for part in pair]
            keys: set[str] = set()
            for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
                if key.value in keys:
                    line = key.start_mark.line + 1
                    raise InputError(f"The space {name} gives {key.value!r} twice (line {line}).")
                keys.add(key.value)
        seen += 1
        if seen + len(waiting) > MOST_VALUES:
            raise InputError(f"The space {name} expands to over {MOST_VALUES:,} values. Trim it.")
