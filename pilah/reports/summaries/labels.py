"""The scores of each label, in a study whose labels have classes of their own."""

from collections.abc import Mapping, Sequence

LABEL_HEADERS = ("label", "accuracy", "f1_macro")


def label_rows(labels: Sequence[str], metrics: Mapping[str, float]) -> list[tuple[object, ...]]:
    """A row under `LABEL_HEADERS` for each label, or none if the metrics do not go by label."""
    names = LABEL_HEADERS[1:]
    scored = [label for label in labels if all(f"{name}:{label}" in metrics for name in names)]
    return [(label, *(metrics[f"{name}:{label}"] for name in names)) for label in scored]
