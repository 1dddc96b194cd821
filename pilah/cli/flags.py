"""Flags that several commands share, and the bridge from option records to Typer."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any

import typer


def option(metavar: str, meaning: str, **more: Any) -> Any:
    """A flag that takes a value, which the help calls `metavar`."""
    return typer.Option(metavar=metavar, help=meaning, **more)


Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
StorageUrl = Annotated[str | None, option("URL", "The Optuna database that holds the study.")]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="A name from `pilah studies`.")]
DataPaths = Annotated[
    list[str], typer.Argument(metavar="DATA...", help="Files, a folder or a dataset's name.")
]


def with_option_records(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one flag for each field of its parameters that are dataclasses.

    Typer reads flags from a signature, so the wrapper's signature lists the fields. When it is
    called, it builds the dataclasses of pilah.options from the flags that were given.
    """
    parameters = inspect.signature(command).parameters.values()
    records: dict[str, Any] = {
        p.name: p.annotation for p in parameters if dataclasses.is_dataclass(p.annotation)
    }

    @functools.wraps(command)
    def run(**given: Any) -> None:
        for name, record in records.items():
            values = {f.name: given.pop(f"{name}_{f.name}") for f in dataclasses.fields(record)}
            chosen = {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}
            given[name] = record(**{k: v for k, v in chosen.items() if v is not None})
        command(**given)

    flags = [
        _parameter(name, record.__name__.removesuffix("Options"), field)
        for name, record in records.items()
        for field in dataclasses.fields(record)
    ]
    own = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in records]
    vars(run)["__signature__"] = inspect.Signature(own + flags)
    run.__annotations__ = {p.name: p.annotation for p in own + flags}
    return run


def _parameter(group: str, panel: str, field: dataclasses.Field[Any]) -> inspect.Parameter:
    spelled = field.name.replace("_", "-")
    name, kind = f"--{spelled}", field.type
    if kind == tuple[str, ...]:
        kind = list[str]
    elif kind in (str | float, str | float | None, str | Mapping[str, Any]):
        kind = str
    elif kind is bool:
        name += f"/--no-{spelled}"
    flag = typer.Option(name, rich_help_panel=panel, show_default=False, **field.metadata)
    return inspect.Parameter(
        f"{group}_{field.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, flag],  # type: ignore[operator]
    )
