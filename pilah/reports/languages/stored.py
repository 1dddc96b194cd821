"""Translating the English prose that a study stores: findings, failures and trials' names.

Released studies hold only the finished sentences, so these are translated by reading them back.
`id/stored/patterns.yaml` lists, in named groups, each pattern with its translation. In a pattern:

- `<is|are>` matches either spelling.
- `{n:number}` matches a number, which gets the language's marks. `{a:quoted}` matches a name in
  quotation marks and `{a:text}` anything, and both of those are the user's and stay as they are.
- `{a:GROUP}` matches any pattern of that group, and `{a:GROUP+}` a list of them.

Prose that no pattern matches stays in English.
"""

import re
from functools import cache
from pathlib import Path
from string import Formatter

from pilah.reports.languages import _, current_language, with_marks

_PLAIN = {
    "number": r"-?\d+(?:[.,]\d+)*(?:e[-+]\d+)?%?",
    "quoted": r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""",
    "text": r"(?s:.+?)",
}
_SEPARATOR = r", and |, | and |; "


def retold(prose: str, group: str) -> str:
    """Stored prose in the current language. `group` is "finding", "trial" or the like."""
    return prose if current_language() == "en" else _retold(prose, group)


def _retold(prose: str, group: str) -> str:
    if group in _PLAIN:
        return with_marks(prose) if group == "number" else prose
    if group.endswith("+"):
        return _retold_list(prose, group.removesuffix("+"))
    language = current_language()
    for pattern, translation in patterns(language)[group].items():
        if match := re.fullmatch(_expression(pattern, language, named=True), prose):
            fields = ((name, kind) for _, name, kind, _ in Formatter().parse(pattern) if name)
            return translation.format_map({n: _retold(match[n], str(kind)) for n, kind in fields})
    return prose


def _retold_list(prose: str, group: str) -> str:
    def item(match: re.Match[str]) -> str:
        told = _retold(match["item"], group)
        if "and" in match["after"]:
            return _("{first} and {last}", first=told, last="")
        return told + match["after"]

    one = _group_expression(group, current_language())
    return re.sub(rf"(?P<item>{one})(?P<after>{_SEPARATOR}|$)", item, prose)


@cache
def _expression(pattern: str, language: str, named: bool = False) -> str:
    """The regular expression for a pattern. If `named`, it captures the pattern's own fields."""
    parts = []
    for literal, name, kind, _conversion in Formatter().parse(pattern):
        escaped = re.escape(literal)
        parts.append(re.sub("<(.*?)>", lambda m: "(?:" + m[1].replace(r"\|", "|") + ")", escaped))
        if name and kind:
            inner = _group_expression(kind, language)
            parts.append(f"(?P<{name}>{inner})" if named else f"(?:{inner})")
    return "".join(parts)


def _group_expression(group: str, language: str) -> str:
    if group.endswith("+"):
        one = _group_expression(group.removesuffix("+"), language)
        return f"(?:{one})(?:(?:{_SEPARATOR})(?:{one}))*"
    if group in _PLAIN:
        return _PLAIN[group]
    own = patterns(language)[group]
    if any(f":{group}}}" in pattern for pattern in own):
        return "(?s:.*?)"  # A group that holds itself is taken apart only once it has matched.
    return "|".join(_expression(pattern, language) for pattern in own)


@cache
def patterns(language: str) -> dict[str, dict[str, str]]:
    """By group, each pattern with its translation."""
    import yaml

    path = Path(__file__).with_name(language) / "stored" / "patterns.yaml"
    return yaml.safe_load(path.read_text("utf-8"))
