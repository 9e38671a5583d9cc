"""The table and the figure of a command that plays games, whose --out is usually a folder."""

import sys
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from goleague import league
from goleague.league.cli.help import output
from goleague.league.cli.output import FIGURE_SUFFIXES, check_plot, write_plot
from goleague.selfplay.core.errors import LeagueError

Table = Annotated[
    Path | None,
    output(
        "FILE",
        "Also write the result's table: .tex or .md to publish, or .csv, .tsv or .parquet. "
        "Default: no file.",
    ),
]
OUT_FILE_HELP = "A name with the ending of a table or a figure writes that file instead."
_OTHER_FILES = (".eps", ".gif", ".jpeg", ".jpg", ".json", ".ps", ".tif", ".tiff", ".txt", ".xlsx")


class OutputFiles(NamedTuple):
    """Where a command writes its result."""

    table: Path | None
    plot: Path | None

    @classmethod
    def take_from(cls, context: typer.Context) -> "OutputFiles":
        """Check --table and --plot. An --out that names such a file is taken from the context."""
        from goleague.league.display.paper_tables import SUFFIXES
        from goleague.league.io.overwrite_guard import require_writable

        flags = context.params
        given = {n: Path(flags[n]).expanduser() for n in ("out", "table", "plot") if flags.get(n)}
        if (out := given.get("out")) and not out.is_dir():
            if out.suffix.lower() in _OTHER_FILES:
                endings = ", ".join([*SUFFIXES, *FIGURE_SUFFIXES])
                raise LeagueError(
                    f"--out {out} looks like a file that league does not write. Give a folder for "
                    f"the games, or a file that ends in one of {endings}. JSON comes from --json."
                )
            for name, suffixes in (("table", SUFFIXES), ("plot", FIGURE_SUFFIXES)):
                if out.suffix.lower() in suffixes:
                    if given.setdefault(name, out) != out:
                        raise LeagueError(f"--out {out} and --{name} do the same. Give only one.")
                    flags["out"] = None
        if "table" in given:
            require_writable(given["table"], SUFFIXES)
        check_plot(given.get("plot"))
        return cls(given.get("table"), given.get("plot"))

    def write(self, result: Any, against: str | None = None) -> None:
        """`against` is the horizontal axis of the figure."""
        if self.table:
            league.table(result, self.table)
            print(f"Wrote the table to {self.table}.", file=sys.stderr)
        if self.plot:
            write_plot(result, self.plot, against=against)
