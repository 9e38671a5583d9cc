"""Games out of a league: as a table, or as records in their game's format."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import polars as pl

from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.named_positions import NamedOpening
from goleague.analysis.notable import NotableGame
from goleague.league.io.imports import as_paths
from goleague.league.io.merging.exported_tables import with_provenance
from goleague.league.io.overwrite_guard import require_writable
from goleague.league.io.record_output import RecordOutput, joined, write_zip
from goleague.league.queries.game_filters import GameFilter, matching_games, notable_games
from goleague.league.queries.selection import (
    GameFiles,
    GameSource,
    Selection,
    game_in,
    open_games,
    read_moves,
)
from goleague.league.store.reader import Reader, read_league
from goleague.league.tables import TABLE_SUFFIXES, write_table
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Annotation
from goleague.selfplay.core.record_format import RecordFormat
from goleague.selfplay.core.validation import OneOf, Range, check, validated_call

TOP = 5
_NAMED_AT_ONCE = 20_000
NOTABLE_COLUMNS = {"id": pl.Int64, "kind": pl.String, "move": pl.Int64, "reason": pl.String}


@dataclass(frozen=True)
class ExportResult:
    """What `league export` wrote."""

    games: int
    notable: pl.DataFrame
    warnings: tuple[str, ...]
    kinds: Sequence[str] = field(metadata={"json": False})
    """The kinds of notable games that were looked for."""


def games(league: GameFiles) -> pl.DataFrame:
    """Return a row for each game. A void game has no `winner`, and its `cause` says why.

    Chess and shogi add the `start`, the name of the `opening`, and its `eco` code if it has one.
    """
    return games_with_warnings(league)[0]


def games_with_warnings(league: GameFiles) -> tuple[pl.DataFrame, Sequence[str]]:
    with open_games(league) as source:
        return _table(source), source.warnings


def _table(source: GameSource) -> pl.DataFrame:
    table = source.reader.games()
    analysis = analysis_of(source.reader.game.with_rules())
    if not analysis.has_named_positions:
        return table
    openings: list[NamedOpening | None] = []
    for part in table.iter_slices(_NAMED_AT_ONCE):
        openings += analysis.openings_of(read_moves(source, part, None), part["start"].to_list())
    return table.with_columns(
        eco=pl.Series([(opening and opening.eco) or None for opening in openings], dtype=pl.String),
        opening=pl.Series([opening and opening.name for opening in openings], dtype=pl.String),
    )


def export(
    league: GameFiles,
    out: str | os.PathLike[str],
    selection: Selection | None = None,
    *,
    opening: str | None = None,
    notable: bool = False,
    kind: Sequence[str] = (),
    top: int = TOP,
) -> int:
    """Write the games that pass the filters, and return how many there are.

    The ending of `out` chooses between one file of records, such as `.sgf`, `.pgn` or `.csa`; the
    table of `games` as CSV, TSV or Parquet; and an archive or, with no ending, a folder with one
    file for each record. Several games in KIF go into a folder with the name of the file.
    `notable` keeps only the `top` games of each `kind`.
    """
    kinds, target = [kind] if isinstance(kind, str) else kind, Path(out).expanduser()
    return write_games(league, target, selection, opening, notable, kinds, top).games


@validated_call
def write_games(
    league: GameFiles,
    out: Path,
    selection: Selection | None,
    opening: str | None,
    notable: bool,
    kinds: Sequence[str],
    top: Annotated[int, Range(1, 100_000)],
) -> ExportResult:
    game, selection = game_in(league), selection or Selection()
    known = analysis_of(game.with_rules()).notable_finder.kinds
    kinds = [check("kind", kind, Annotated[str, OneOf(known)]) for kind in dict.fromkeys(kinds)]
    kinds = kinds or known * notable
    if out.suffix.lower() in TABLE_SUFFIXES and not out.is_dir():
        output = None
        require_writable(out, TABLE_SUFFIXES, as_paths(league))
    else:
        output = RecordOutput.at(out, game.records(), as_paths(league), TABLE_SUFFIXES)
    with open_games(league, selection=selection) as opened:
        source = replace(opened, keeps_hidden=True)
        reader, found, wanted = source.reader, list[NotableGame](), GameFilter(opening=opening)
        if kinds:
            found, selected = notable_games(source, selection, wanted, kinds, top)
            if not (ids := list(dict.fromkeys(it.game for it in found))):
                raise LeagueError(
                    f"{source.name} has no notable game of the kind {' or '.join(kinds)}.",
                    "Give another --kind, or wider filters.",
                )
        else:
            selected = matching_games(source, selection, wanted)
            ids = selected.table["id"].to_list()
        reasons = pl.DataFrame(found, NOTABLE_COLUMNS, orient="row")
        if output:
            output.write(_records(reader, ids, found, output.format), len(ids))
        elif kinds:
            table = reasons.join(_table(source), "id", maintain_order="left")
            write_table(with_provenance(table, reader), out)
        else:
            table = _table(source).filter(pl.col("id").is_in(ids))
            write_table(with_provenance(table, reader), out)
    return ExportResult(len(ids), reasons, selected.account.warnings(selected.notices), kinds)


def records_file(
    league: Path, ids: list[int], notable: list[NotableGame], records: RecordFormat
) -> bytes:
    """Return the content of a file with these games."""
    with read_league(league) as reader:
        written = (data for _, data in _records(reader, ids, notable, records))
        return b"".join(joined(written, records))


def records_zip(
    league: Path, ids: list[int], notable: list[NotableGame], records: RecordFormat
) -> bytes:
    """Return the content of an archive with a file for each of these games."""
    with read_league(league) as reader, io.BytesIO() as file:
        written = _records(reader, ids, notable, records)
        write_zip(file, ((name + records.suffixes[0], data) for name, data in written))
        return file.getvalue()


def _records(
    reader: Reader, ids: list[int], notable: list[NotableGame], records: RecordFormat
) -> Iterator[tuple[str, bytes]]:
    """Yield a name such as `game-07` or `upset-12`, and the record. Notable games keep order."""
    by_game: dict[int, list[NotableGame]] = {}
    for entry in notable:
        by_game.setdefault(entry.game, []).append(entry)
    analysis, digits = analysis_of(reader.game.with_rules()), len(str(max(ids, default=0)))
    for batch in [[game] for game in ids] if notable else [ids]:
        for row in reader.whole_games(batch):
            own, record = by_game.get(row["id"], []), reader.record(row)
            opening = analysis.opening_of(record) if analysis.has_named_positions else None
            if opening and opening.name:
                record = records.with_opening(record, opening.eco, opening.name)
            numbers = analysis.move_numbers(record) if own else []
            reasons = [_reason(entry, numbers) for entry in own]
            data = records.write(record, reasons, _annotations(own))
            yield f"{own[0].kind if own else 'game'}-{row['id']:0{digits}}", data


def _reason(entry: NotableGame, numbers: Sequence[str]) -> str:
    """`numbers` are those of the game's moves as its players count them, such as `12...`."""
    number = numbers[entry.move - 1] if 0 < entry.move <= len(numbers) else str(entry.move)
    return f"{entry.kind}: {entry.reason} See move {number}{'.' * (not number.endswith('.'))}"


def _annotations(notable: list[NotableGame]) -> Mapping[int, Annotation]:
    annotations: dict[int, Annotation] = {}
    for entry in notable:
        annotation = annotations.setdefault(entry.move - 1, Annotation(is_marked=True))
        annotation.lines.append(f"{entry.kind.title()}: {entry.reason}")
    return annotations
