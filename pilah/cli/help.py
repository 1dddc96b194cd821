"""Help pages in two columns. Typer's own have five, which leave no room at 80 characters.

Only this module reads the attributes of Typer's parsed parameters.
"""

from typing import Any, Literal, get_args, get_origin

from typer.core import TyperCommand, TyperGroup


class HelpCommand(TyperCommand):
    """A command whose help lists its flags in two columns, under the title of each panel."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = [p for p in self.params if p.param_type_name == "argument"]
        return [*map(usage, arguments), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        parameters: list[Any] = self.get_params(ctx)
        for parameter in parameters:
            title = parameter.rich_help_panel or f"{parameter.param_type_name.capitalize()}s"
            meaning = parameter.help or ""
            if parameter.param_type_name == "option" and parameter.required:
                meaning += " Required."
            elif isinstance(parameter.default, str | float):
                meaning += f" Default: {parameter.default}."
            sections.setdefault(title, []).append((usage(parameter), meaning))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)


class HelpGroup(TyperGroup):
    """The `pilah` command itself, whose help lists the subcommands."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Each command's whole first paragraph, which Click would cut to one line."""
        with formatter.section("Commands"):
            formatter.write_dl(
                [(name, (c.help or "").partition("\n\n")[0]) for name, c in self.commands.items()]
            )


def usage(parameter: Any) -> str:
    """An argument or a flag as a user writes it, such as `--label COL`."""
    if parameter.param_type_name == "argument":
        return str(parameter.metavar or parameter.name).upper()
    choices = "|".join(_choices(parameter))
    value = "" if parameter.is_flag else parameter.metavar or choices or parameter.name.upper()
    return " ".join(filter(None, ["/".join(parameter.opts + parameter.secondary_opts), value]))


def _choices(parameter: Any) -> tuple[str, ...]:
    if not hasattr(parameter, "type_descriptor"):  # Colab's Typer still has Click's types.
        return getattr(parameter.type, "choices", ())
    kind = parameter.type_descriptor.annotation
    return get_args(kind) if get_origin(kind) is Literal else ()
