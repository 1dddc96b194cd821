"""Showing a function's `**keywords` as the flags that they are, in its signature and docstring."""

import inspect
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from typing import Any, Literal, TypeVar, get_args, get_origin

_Function = TypeVar("_Function", bound=Callable[..., Any])

_WIDTH = 96
_ENTRY = re.compile(r"^\*\*\w+.*(?:\n    .*)*", re.MULTILINE)


def lists_flags(*groups: Any) -> Callable[[_Function], _Function]:
    """Decorate a function whose `**keywords` are the fields of these records of `pilah.options`.

    Each field takes their place in its signature, for completion in an editor, and in its
    docstring's entry that begins with `**`, for `help`. What the function does is unchanged.
    """

    def decorate(function: _Function) -> _Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        flags = [f for group in groups for f in fields(group) if f.name not in signature.parameters]
        kind = inspect.Parameter.KEYWORD_ONLY
        keywords = [inspect.Parameter(flag.name, kind, default=flag.default) for flag in flags]
        vars(function)["__signature__"] = signature.replace(parameters=own + keywords)
        entries = "\n".join(map(_entry, flags))
        function.__doc__ = _ENTRY.sub(lambda _: entries, inspect.getdoc(function) or "")
        return function

    return decorate


def _entry(flag: Field[Any]) -> str:
    """The flag's help as a parameter of a numpy-style docstring."""
    meaning = flag.metadata["help"].replace(" Repeats.", "").replace("Repeat it", "Give a list")
    meaning = re.sub(r"--([a-z-]+)", lambda found: f"`{found[1].replace('-', '_')}`", meaning)
    body = textwrap.fill(meaning, _WIDTH, initial_indent="    ", subsequent_indent="    ")
    return f"{flag.name} : {' or '.join(_kinds(flag.type))}\n{body}"


def _kinds(annotation: Any) -> Sequence[str]:
    if annotation == tuple[str, ...]:
        return ["str", "list of str"]
    if get_origin(annotation) is Literal:
        return [f'"{choice}"' for choice in get_args(annotation)]
    if isinstance(kind := get_origin(annotation) or annotation, type) and "Union" not in str(kind):
        return [] if kind is type(None) else [kind.__name__.replace("Mapping", "dict")]
    return [name for member in get_args(annotation) for name in _kinds(member)] or ["object"]
