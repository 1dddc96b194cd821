"""What a version's page in MLflow shows: a sentence of evidence, and a few tags that people read.

The page leaves out tags that begin with "mlflow.", so that is where pilah keeps its own records.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pilah.tracking.stores.entities import FORMAT, LOOKED, STUDY, TRIAL, ModelVersion

HIDDEN = "mlflow."
DECIDED = "pilah.decision"
"""The latest decision about the version, in words."""

_FACTS = f"{HIDDEN}pilah.facts"
_SHOWN = (STUDY, TRIAL, FORMAT, DECIDED, LOOKED)
"""FORMAT is among them because an earlier release must find it, to know that it is too old."""
_OUTCOMES = {
    "promoted": "was promoted",
    "rolled_back": "became the champion again by a rollback",
    "set_in_mlflow": "was found to have been made the champion in MLflow",
}


def is_internal(key: str) -> bool:
    """Whether a tag of this name is pilah's, and of no use to a reader."""
    return key.startswith("pilah.") and key not in _SHOWN


def folded(facts: Mapping[str, str]) -> dict[str, str]:
    """The tags that store these facts about a version."""
    internal = {key: value for key, value in facts.items() if is_internal(key)}
    return {key: facts[key] for key in facts if key not in internal} | {
        _FACTS: json.dumps(internal)
    }


def facts_of(version: ModelVersion) -> dict[str, str]:
    """The inverse of `folded`. Earlier releases gave each fact a tag of its own."""
    hidden = {key: str(value) for key, value in json_object(version.tags.get(_FACTS)).items()}
    return hidden | dict(version.tags)


def json_object(text: str | None) -> dict[str, Any]:
    """A tag's JSON object. A tag that is absent, or edited into something else, gives none."""
    try:
        value = json.loads(text or "")
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def evidence_sentence(facts: Mapping[str, str]) -> str:
    """A version's description, in Markdown: where it came from, and what it scored."""

    def figure(name: str) -> str | None:
        with suppress(KeyError, ValueError):
            return f"{float(facts[f'pilah.{name}']):.4f}"
        return None

    scored = f"{figure('validation')} in validation, with no score on held-out rows"
    if score := figure("holdout"):
        low, high, guessing = map(figure, ("holdout_low", "holdout_high", "baseline"))
        kind = "test" if facts.get("pilah.scored_on") == "test" else "held-out"
        scored = (
            score
            + (f" (95% interval {low} to {high})" if low else "")
            + f" on {' '.join(filter(None, [facts.get('pilah.holdout_rows'), kind]))} rows"
            + (f", where guessing scores {guessing}" if guessing else "")
        )
    # The score comes first, because the list of a model's versions shows only a few words.
    sentence = (
        f"{facts.get('pilah.metric')} {scored}, by trial {facts.get(TRIAL)} of {facts.get(STUDY)}: "
        f"{facts.get('pilah.candidate')}."
    )
    # Names of columns and classes are the user's text, and must not become links or markup.
    return re.sub(r"[<>\[\]*`\\&]", lambda found: f"&#{ord(found[0])};", sentence)


def decision_sentence(name: str, decision: Mapping[str, Any]) -> str:
    """A promotion, refusal or rollback in words, with the figures behind it if it has any."""
    outcome = _OUTCOMES.get(decision["decision"], f"was refused as {decision['decision']}")
    outcome = outcome.replace("_", " ") + " by force" * bool(decision.get("forced"))
    sentence = f"{name}/{decision['version']} {outcome} on {str(decision['when'])[:10]}"
    if all(isinstance(decision.get(key), float) for key in ("score", "against")):
        rival = "guessing" if decision["champion"] is None else f"version {decision['champion']}"
        sentence += (
            f", with {decision.get('metric')} {decision['score']:.4f} against "
            f"{decision['against']:.4f} for {rival} on {decision.get('rows')} rows"
        )
    return f"{sentence}."
