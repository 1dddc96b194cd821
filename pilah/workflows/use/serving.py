"""A model behind HTTP."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pilah.errors import InputError
from pilah.tracking.serving import servers
from pilah.tracking.serving.limits import LimitedApp, RequestLimit
from pilah.workflows.use.references import open_model

_SCORING_PORT = 5001


@dataclass(frozen=True)
class Endpoint:
    """What `pilah serve` prints once it answers: the version, its URL and the columns to send."""

    model: str
    version: int
    url: str
    columns: tuple[str, ...]
    checked: bool
    """False if the model has no profile of its training data, and so checks no row."""
    thresholds: tuple[str, ...]
    max_megabytes: float
    max_rows: int
    """The most that one request may hold, if it has no columns but the model's."""


def serve(
    model: str,
    port: int | None,
    trust: Sequence[str],
    ready: Callable[[Endpoint], None],
    answer_all: bool,
    max_megabytes: float,
) -> None:
    """Answer POST /invocations until interrupted. A request's params may overrule `answer_all`."""
    from pilah.models.checks.examples import invented_rows
    from pilah.workflows.use.checking import thresholds_of

    if not 0 < max_megabytes < math.inf:
        raise InputError("Give --max-megabytes a number above 0.")
    opened = open_model(model, trust)
    loaded, columns = opened.model, opened.model.schema.inputs
    # The first answer loads stemmers and word lists, and no caller should wait for that.
    answers = loaded.answers(invented_rows(loaded.schema, loaded.profile), answer_all=True)
    limit = RequestLimit(max_megabytes, answers.shape[1])

    def announce(address: str) -> None:
        where = opened.name, opened.number, f"{address}/invocations", columns
        checks = loaded.profile is not None, tuple(thresholds_of(loaded))
        ready(Endpoint(*where, *checks, max_megabytes, limit.rows(len(columns))))

    with servers.listen(port, _SCORING_PORT) as listener:
        servers.run(LimitedApp(servers.scoring_app(loaded, answer_all), limit), listener, announce)
