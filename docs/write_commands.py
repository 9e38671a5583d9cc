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
_COMMON = ("-h, --help", "--json")
_MOST_WITHOUT_TITLES = 12

_HEAD = """\
<!-- docs/write_commands.py writes this page. Edit the help in league/cli/ instead. -->

# Commands

This page has the text of `league COMMAND --help`. A flag that several commands share is explained
under the first of them, and the kinds of PLAYER under `run`. With `--json`, every command but `gtp`
and `dashboard` prints its result as one JSON value on stdout, and its progress on stderr.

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
        blocks.append(_list(cells, title))
    explained_under: dict[tuple[str, str], str] = {}
    for name, command in league.commands.items():
        blocks += _command(name, command, explained_under)
    return "\n\n".join(blocks) + "\n"


def _command(name: str, command: Any, explained_under: dict[tuple[str, str], str]) -> Iterator[str]:
    """Yield one command's help, with links in place of the flags that an earlier one explains."""
    yield f"## league {name}"
    yield f"`league {name} {' '.join(usage(command))}`"
    yield " ".join(map(_markdown, paragraphs(command)))
    own: dict[str, dict[str, str]] = {}
    shared: dict[str, list[str]] = {}
    for title, rows in sections(command).items():
        for flag, text in rows.items():
            first = explained_under.setdefault((flag, text), name)
            if flag in _COMMON:
                continue
            if first == name or title == "Arguments":
                own.setdefault(title, {})[f"`{flag}`"] = text
            elif flag.startswith("--"):
                shared.setdefault(first, []).append(f"`{re.split('[ ,]', flag)[0]}`")
    if sum(map(len, own.values())) > _MOST_WITHOUT_TITLES:
        yield from (_list(rows, title) for title, rows in own.items())
    else:
        yield _list({flag: text for rows in own.values() for flag, text in rows.items()})
    if shared:
        yield " ".join(
            f"As in [`{first}`](#league-{first}), it takes {', '.join(flags)}."
            for first, flags in shared.items()
        )


def _list(rows: dict[str, str], title: str = "") -> str:
    items = "\n".join(f"- {name}: {_markdown(text)}" for name, text in rows.items())
    return f"**{title}**\n{items}" if title else items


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
