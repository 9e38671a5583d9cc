"""Declare flags with their help, and lay that help out as titled sections of two columns.

Typer's own layout leaves about 30 of 80 columns for the text, and prints Python types such as
`<bool>`. The manual's reference is made from the same `sections`.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import typer
from typer.core import TyperCommand, TyperGroup

Command = TypeVar("Command", bound=Callable[..., None])

_OUTPUT, _GENERAL = "Output", "General"
_NAME_COLUMNS, _MOST_COLUMNS = 26, 120


def group(title: str) -> Callable[..., Any]:
    """Return a function that declares an option of the section `title`.

    It takes the name of the option's value (None for a switch), its help, and then whatever else
    `typer.Option` takes.
    """

    def option(metavar: str | None, text: str, *names: str, **more: Any) -> Any:
        return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=title, **more)

    return option


output, general = group(_OUTPUT), group(_GENERAL)


def argument(metavar: str, text: str) -> Any:
    """Declare a positional argument. `metavar` is how the usage line shows it."""
    return typer.Argument(metavar=metavar, help=text)


def with_section(title: str, rows: Mapping[str, str]) -> Callable[[Command], Command]:
    """Add a section that explains something other than flags, such as an argument's values."""

    def decorate(command: Command) -> Command:
        vars(command)["extra_sections"] = {title: dict(rows)}
        return command

    return decorate


def paragraphs(command: Any) -> list[str]:
    """Return the command's docstring, with each paragraph on one line."""
    return [" ".join(paragraph.split()) for paragraph in command.help.split("\n\n")]


def sections(command: Any) -> dict[str, dict[str, str]]:
    """Return the command's help by the title of each section, and then by argument or flag."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for name, subcommand in getattr(command, "commands", {}).items():
        found[subcommand.rich_help_panel][name] = paragraphs(subcommand)[0]
    for parameter in _parameters(command, "argument"):
        found["Arguments"][parameter.metavar] = parameter.help
    found |= getattr(command.callback, "extra_sections", {})
    for option in _parameters(command, "option"):
        names = ", ".join([*option.opts, *option.secondary_opts])
        written = names if option.is_flag else f"{names} {option.metavar}"
        text = option.help + " Repeatable." * option.multiple + " Required." * option.required
        found[option.rich_help_panel][written] = text
    found[_GENERAL]["-h, --help"] = "Show this help and exit."
    last = (_OUTPUT, _GENERAL)
    titles = [title for title in found if title not in last]
    return {title: found[title] for title in (*titles, *last) if title in found}


def usage(command: Any) -> list[str]:
    """Return the words that follow the command's name in its usage line."""
    if hasattr(command, "commands"):
        return ["COMMAND", "[OPTIONS]"]
    arguments = [parameter.metavar for parameter in _parameters(command, "argument")]
    required = [option for option in _parameters(command, "option") if option.required]
    return [*arguments, *(f"{option.opts[0]} {option.metavar}" for option in required), "[OPTIONS]"]


def _parameters(command: Any, kind: str) -> list[Any]:
    return [parameter for parameter in command.params if parameter.param_type_name == kind]


class _PlainHelp:
    """Replaces Typer's usage line and help. Click's types are private to newer Typers."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return usage(self)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        from rich.console import Console
        from rich.padding import Padding
        from rich.table import Column, Table

        console = Console(markup=False, emoji=False, highlight=False)
        console.width = min(console.width, _MOST_COLUMNS)
        console.print("Usage:", ctx.command_path, *usage(self), style="bold")
        for paragraph in paragraphs(self):
            console.print(f"\n{paragraph}")
        content = sections(self)
        longest = max(len(name) for rows in content.values() for name in rows)
        for title, rows in content.items():
            names = Column(width=min(longest, _NAME_COLUMNS), style="cyan", overflow="fold")
            table = Table.grid(names, Column(overflow="fold"), padding=(0, 2))
            for row in rows.items():
                table.add_row(*row)
            console.print(f"\n{title}", style="bold")
            console.print(Padding.indent(table, 2))


class PlainCommand(_PlainHelp, TyperCommand):
    """A command whose help has our layout."""


class PlainGroup(_PlainHelp, TyperGroup):
    """The `league` command itself, whose help lists the others."""
