"""What a promotion decided, and the decisions that a model has had."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pilah.reports.summaries import Note

if TYPE_CHECKING:
    from pilah.workflows.registry.promotion import Promotion

DECISION_HEADERS = ("when (UTC)", "model", "decision", "against", "gain", "rows")


def sides(result: Promotion) -> tuple[str, str]:
    """The names of the version that was judged, and of what it was judged against."""
    theirs = f"{result.model}/{result.champion}" if result.champion else "guessing"
    return f"{result.model}/{result.version}", theirs


def judged_on(result: Promotion) -> str:
    rows = "holdout rows" if result.source == "holdout" else "rows"
    seen = f" ({result.left_out:,} others were seen in training)" if result.left_out else ""
    seen += f" ({result.looked_at:,} others had been looked at)" if result.looked_at else ""
    return f"{result.metric} on {result.rows:,} {rows}{seen}"


def decision_notes(result: Promotion) -> list[Note]:
    ours = sides(result)[0]
    if result.decision != "promoted":
        refusal = f"{ours} is not promoted ({result.decision.replace('_', ' ')}). {result.reason}"
        cure = "Search again with more rows, judge it on new ones with --on FILE, or use --force."
        return [Note(refusal, "bad"), *[Note(cure)] * (result.decision == "below_floor")]
    if result.champion == result.version:
        return [Note(f"{ours} is the champion already.", "good")]
    verb = "would become" if result.dry_run else "is now"
    how = ", by force. The verdict was:" if result.forced else "."
    return [Note(f"{ours} {verb} the champion{how} {result.reason}", "good")]


def decision_row(decision: dict[str, Any]) -> tuple[Any, ...]:
    """One entry of a version's history, under `DECISION_HEADERS`."""
    gain, champion = decision.get("gain"), decision["champion"]
    outside = decision["decision"] == "set_in_mlflow"
    return (
        # MLflow does not keep the time of a move, so this is when pilah noticed it.
        "by " * outside + decision["when"][:16].replace("T", " "),
        f"{decision['model']}/{decision['version']}",
        decision["decision"].replace("_", " ").replace("mlflow", "MLflow")
        + (" (forced)" if decision.get("forced") else ""),
        f"version {champion}" if champion else "guessing" if "gain" in decision else None,
        gain and "{score:+.3f} ({low:+.3f} to {high:+.3f})".format(**gain),
        decision.get("rows"),
    )
