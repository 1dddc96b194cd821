"""The templates, and the escaping that keeps users' text inert in each format."""

import re
from functools import cache, partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from pilah.reports import languages, terms, wording
from pilah.reports.languages.stored import retold
from pilah.reports.tables.settings import settings_of
from pilah.spaces.settings import spelled

_LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        # A row that began with a bracket or a star would be read as an argument of the break.
        **{mark: f"{{{mark}}}" for mark in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "×": r"$\times$",
        "α": r"$\alpha$",
        "γ": r"$\gamma$",
        "√": r"$\surd$",
        "₂": "$_2$",
        "−": "$-$",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
    }
)
# An underscore within a word is not emphasis, and f1_macro reads better without a backslash.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def _cell(value: object) -> str:
    return wording.one_line(wording.cell(value))


def _translated_html(text: str, /, **values: Any) -> Markup:
    """The `_` of HTML templates. The text may hold tags, and the values are escaped."""
    return Markup(languages.filled(languages.translated(text), values, escape))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("pilah.reports"),
        autoescape=select_autoescape(["html"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        cell=_cell,
        latex=lambda value: _cell(value).translate(_LATEX),
        markdown=lambda value: _MARKDOWN.sub(r"\\\g<0>", _cell(value)).translate(_ENTITIES),
        number=languages.number,
        count=partial(languages.number, spec=","),
        percent=partial(languages.number, spec=".0%"),
        score=partial(languages.number, spec=".3f"),
        listed=languages.listed,
        retold=retold,
        capitalised=wording.capitalised,
        metric=terms.metric_name,
        component=terms.component_name,
        setting_name=terms.full_setting_name,
        setting=wording.setting,
        settings=settings_of,
        spelled=spelled,
        shortened=wording.shortened,
    )
    environment.globals["_"] = _translated_html
    return environment
