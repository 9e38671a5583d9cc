"""Write reference/commands.md from the declarations that also make `--help`.

Run `python docs/write_commands.py` after changing a command. A test fails until you do.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from goleague.league.cli import app
from goleague.league.cli.help import paragraphs, sections, usage

PAGE = Path(__file__).parent / "reference" / "commands.md"

_HEAD = """\
<!-- docs/write_commands.py writes this page. Edit the help in league/cli/ instead. -->

# Commands

This page has the same text as `league COMMAND --help`.

An error exits with status 1, wrong usage with 2, and Ctrl-C with 130.
"""


def reference() -> str:
    """Return the page: a list of the commands, and then each one's help."""
    league: Any = typer.main.get_command(app)
    blocks = [_HEAD.rstrip()]
    for title, rows in sections(league).items():
        cells = {
            f"[`{name}`](#league-{name})" if name in league.commands else f"`{name}`": text
            for name, text in rows.items()
        }
        blocks.append(_table(title, cells))
    for name, command in league.commands.items():
        blocks += _command(name, command)
    return "\n\n".join(blocks) + "\n"


def _command(name: str, command: Any) -> Iterator[str]:
    yield f"## league {name}"
    yield f"```text\nleague {name} {' '.join(usage(command))}\n```"
    yield from map(_markdown, paragraphs(command))
    for title, rows in sections(command).items():
        if cells := {f"`{flag}`": text for flag, text in rows.items() if flag != "-h, --help"}:
            yield _table(title, cells)


def _table(title: str, cells: dict[str, str]) -> str:
    rows = [f"| {name} | {_markdown(text)} |" for name, text in cells.items()]
    return "\n".join([f"| {title} | |", "|---|---|", *rows])


def _markdown(text: str) -> str:
    """Set flags and quoted examples as code, and escape what Markdown would take for markup."""
    code = r"(?<!\w)'([^']+)'|`([^`]+)`|(--[a-z][a-z0-9-]*)"
    return re.sub(
        rf"{code}|[<>*|\\]",
        lambda match: f"`{match[match.lastindex]}`" if match.lastindex else f"\\{match[0]}",
        text,
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
