"""Flags that several commands share, and the bridge from option records to Typer."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Storage = Annotated[
    str | None, typer.Option(metavar="URL", help="The Optuna database that holds the study.")
]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="A name from `pilah studies`.")]
Sources = Annotated[
    list[str], typer.Argument(metavar="DATA...", help="Files, a folder or a dataset's name.")
]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each parameter that is an option record into a panel of flags, one for each field."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if dataclasses.is_dataclass(p.annotation)
    }

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, record in groups.items():
            values = {f.name: given.pop(f"{name}_{f.name}") for f in dataclasses.fields(record)}
            chosen = {key: value for key, value in values.items() if value is not None}
            given[name] = record(
                **{k: tuple(v) if isinstance(v, list) else v for k, v in chosen.items()}
            )
        command(**given)

    flags = [
        _parameter(name, record.__name__.removesuffix("Options"), field)
        for name, record in groups.items()
        for field in dataclasses.fields(record)
    ]
    own = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in groups]
    vars(run)["__signature__"] = inspect.Signature(own + flags)
    run.__annotations__ = {p.name: p.annotation for p in own + flags}
    return run


def _parameter(group: str, panel: str, field: dataclasses.Field[Any]) -> inspect.Parameter:
    spelled = field.name.replace("_", "-")
    name, kind = f"--{spelled}", field.type
    if kind == tuple[str, ...]:
        kind = list[str]
    elif kind in (str | float, str | float | None):
        kind = str
    elif kind is bool:
        name += f"/--no-{spelled}"
    option = typer.Option(name, rich_help_panel=panel, show_default=False, **field.metadata)
    return inspect.Parameter(
        f"{group}_{field.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],  # type: ignore[operator]
    )
