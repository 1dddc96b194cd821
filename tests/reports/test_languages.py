import ast
import re
import threading
from collections import defaultdict
from datetime import date
from functools import cache
from pathlib import Path
from string import Formatter
from xml.etree import ElementTree

import pytest
import yaml
from jinja2 import Environment, nodes

import pilah
from pilah.errors import InputError
from pilah.reports.languages import _, catalogue, catalogue_files, in_language, listed, long_date
from pilah.reports.plots.canvas import Plot, blank_axes
from pilah.reports.templating import _environment

PACKAGE = Path(pilah.__file__).parent
TEMPLATES = sorted((PACKAGE / "reports" / "templates").rglob("*.html"))


@cache
def asked():
    """Every text that code or a template passes to `_`. It fails on one that is no literal."""
    texts = []
    for path in PACKAGE.rglob("*.py"):
        if re.search(r"\b_\(", source := path.read_text("utf-8")):
            calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
            texts += [call.args[0].value for call in calls if getattr(call.func, "id", "") == "_"]
    for path in TEMPLATES:
        calls = Environment().parse(path.read_text("utf-8")).find_all(nodes.Call)
        texts += [call.args[0].value for call in calls if getattr(call.node, "name", "") == "_"]
    return {" ".join(text.split()) for text in texts}


def fields(text):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}


def test_every_text_has_a_translation_and_every_translation_is_used():
    assert sorted(asked() - catalogue("id").keys()) == []
    assert sorted(catalogue("id").keys() - asked()) == []


def test_a_translation_has_the_fields_and_tags_of_its_text():
    for english, indonesian in catalogue("id").items():
        assert fields(indonesian) == fields(english), english
        assert re.findall("<.*?>", indonesian) == re.findall("<.*?>", english), english


def test_no_text_is_translated_in_two_ways():
    found = defaultdict(set)
    for path in catalogue_files("id"):
        for english, indonesian in yaml.compose(path.read_text("utf-8")).value:
            found[english.value].add(indonesian.value)
    assert {text: ways for text, ways in found.items() if len(ways) > 1} == {}


def test_numbers_dates_and_lists_follow_the_language_and_users_text_does_not():
    def written():
        figures = _("{n:,} {x:.3f} {name}", n=12345, x=0.5, name="v1.2, {x}")
        return figures, long_date(date(2026, 8, 17)), listed(["a", "b", "c"])

    with in_language("id"):
        assert written() == ("12.345 0,500 v1.2, {x}", "17 Agustus 2026", "a, b, dan c")
    assert written() == ("12,345 0.500 v1.2, {x}", "17 August 2026", "a, b and c")


def test_a_language_ends_with_its_block_and_does_not_reach_other_threads():
    seen = []
    with pytest.raises(KeyError), in_language("id"):
        other = threading.Thread(target=lambda: seen.append(_("Table {n}.", n=1)))
        other.start()
        other.join()
        raise KeyError
    assert [*seen, _("Table {n}.", n=1)] == ["Table 1."] * 2
    with pytest.raises(InputError, match="'fr'"), in_language("fr"):
        pass


def test_a_template_escapes_the_values_of_a_translation():
    template = _environment().from_string('{{ _("<b>{name}</b>", name=name) }}')
    assert template.render(name="<i>") == "<b>&lt;i&gt;</b>"


def test_the_ticks_of_any_plot_get_decimal_commas():
    with in_language("id"):
        image = Plot("empty", lambda: blank_axes(3, 3)[0]).image("svg")
    assert "0,4" in "".join(ElementTree.fromstring(image).itertext())


def test_the_reports_templates_hold_no_words_outside_a_translation():
    sources = {path.name: path.read_text("utf-8") for path in TEMPLATES}
    names = ["report.html"]
    for name in names:
        names += re.findall(r'{% (?:include|import) "(\w+\.html)"', sources[name])
        parts = Environment().parse(sources[name]).find_all(nodes.TemplateData)
        shown = re.sub("<[^>]*>", "", " ".join(part.data for part in parts))
        assert set(re.findall(r"[^\W\d]{2,}", shown)) <= {"AUC"}, name
    assert "verdict.html" in names
