"""A model behind HTTP."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pilah.tracking.serving import servers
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


def serve(
    model: str,
    port: int | None,
    trust: Sequence[str],
    ready: Callable[[Endpoint], None],
    answer_all: bool = False,
) -> None:
    """Answer POST /invocations until interrupted. A request's params may overrule `answer_all`."""
    from pilah.models.checks.examples import invented_rows
    from pilah.workflows.use.checking import thresholds_of

    opened = open_model(model, trust)
    loaded = opened.model
    about = loaded.schema.inputs, loaded.profile is not None, tuple(thresholds_of(loaded))

    def announce(address: str) -> None:
        ready(Endpoint(opened.name, opened.number, f"{address}/invocations", *about))

    with servers.listen(port, _SCORING_PORT) as listener:
        # The first answer loads stemmers and word lists, and no caller should wait for that.
        loaded.answers(invented_rows(loaded.schema, loaded.profile), answer_all=True)
        servers.run(servers.scoring_app(loaded, answer_all), listener, announce)
