"""What was read from the data: its size, its columns' roles, its classes and the findings."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from pilah.records import Dataset, Finding, Schema
from pilah.reports.summaries import Note

_LANGUAGES = {"id": "Indonesian", "en": "English", "mixed": "Indonesian and English"}
_BRIEF = 8


def headline(dataset: Dataset) -> str:
    schema = dataset.schema
    kinds = labels_or_classes(schema)
    language = f", in {_LANGUAGES[schema.language]}" if schema.names("text") else ""
    group = f", grouped by {schema.group}" if schema.group else ""
    order = f", ordered by {schema.order}" if schema.order else ""
    return f"{dataset.name}: {len(dataset):,} rows, {kinds}{language}{group}{order}"


def labels_or_classes(schema: Schema) -> str:
    """How many classes there are, or labels, or both: "6 labels of 3 classes"."""
    if not schema.multioutput:
        return f"{len(schema.outcomes)} {'labels' if schema.multilabel else 'classes'}"
    fewest, most = min(map(len, schema.label_classes)), schema.n_classes
    return f"{len(schema.labels)} labels of {f'{fewest} to ' * (fewest < most)}{most} classes"


def finding_notes(findings: Iterable[Finding]) -> list[Note]:
    return [Note(finding.message, "doubt" if finding.doubt else "plain") for finding in findings]


def brief(items: Sequence[str]) -> str:
    """The first few items, and how many more there are."""
    more = f" and {len(items) - _BRIEF} more" if items[_BRIEF:] else ""
    return ", ".join(items[:_BRIEF]) + more


def column_rows(dataset: Dataset) -> list[tuple[str, str, int | None, str]]:
    """Each column's name, role and missing cells, and enough of the others to show a misreading."""
    return [(name, role, *_glimpse(dataset, name)) for name, role in dataset.roles.items()]


def changing_steps(trace: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """The original text, and then the name and result of each step that changed it."""
    return [trace[0], *(after for before, after in pairwise(trace) if after[1] != before[1])]


def _glimpse(dataset: Dataset, name: str) -> tuple[int | None, str]:
    if name not in dataset.features:
        return None, ""
    values, role = dataset.features[name], dataset.roles[name]
    filled = values.dropna() if role == "number" else values[values != ""]
    if role == "number":
        shown = " to ".join(f"{round(end, 4):.12g}" for end in (filled.min(), filled.max()))
    elif role == "category":
        shown = brief([value[:24] for value in filled.value_counts().index])
    else:
        shown = "".join(" ".join(text.split())[:60] for text in filled[:1])
    return len(values) - len(filled), shown
