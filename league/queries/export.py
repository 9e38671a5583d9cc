"""Games out of a league: as a table, or as SGF."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from goleague.analysis.notable import KINDS, Pick
from goleague.league.io.imports import as_paths
from goleague.league.io.merging.tables import with_provenance
from goleague.league.io.outputs import require_writable
from goleague.league.queries import game_filters
from goleague.league.queries.selection import Collection, Selection, open_collection
from goleague.league.store.reader import Reader, read_league
from goleague.league.tables import TABLE_SUFFIXES, write_table, written_for_user
from goleague.selfplay.core.checks import require_choice, require_range
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Annotation
from goleague.selfplay.games.go.records.writer import to_sgf

TOP = 5
_PICKS = {"id": pl.Int64, "kind": pl.String, "move": pl.Int64, "reason": pl.String}


class Written(NamedTuple):
    games: int
    notable: pl.DataFrame
    warnings: tuple[str, ...]


def games(league: str | os.PathLike[str]) -> pl.DataFrame:
    """One row a game. A void game has no `winner`, and its `cause` says why."""
    with read_league(league) as reader:
        return reader.games()


def export(
    league: Collection,
    out: str | os.PathLike[str],
    selection: Selection | None = None,
    *,
    opening: str | None = None,
    notable: bool = False,
    kind: Sequence[str] = (),
    top: int = TOP,
) -> int:
    """Write the games that pass the filters, and return how many.

    By the ending of `out` they are one SGF collection; the table of `games` as CSV, TSV or
    Parquet; or, with no ending, a folder of SGF files. `notable` keeps the `top` of each `kind`.
    """
    kinds = [kind] if isinstance(kind, str) else kind or KINDS * notable
    return write_games(league, Path(out).expanduser(), selection, opening, kinds, top).games


def write_games(
    league: Collection,
    out: Path,
    selection: Selection | None,
    opening: str | None,
    kinds: Sequence[str],
    top: int,
) -> Written:
    require_range("top", top, 1, 100_000)
    for kind in kinds:
        require_choice("kind", kind, KINDS)
    is_folder = out.is_dir() or not out.suffix
    if not is_folder:
        require_writable(out, [".sgf", *TABLE_SUFFIXES], inputs=as_paths(league))
    with open_collection(league) as opened:
        reader, selection, chosen = opened.reader, selection or Selection(), list[Pick]()
        if not reader.last_game():
            raise LeagueError(f"{opened.name} has no games yet. `league run` plays some.")
        if kinds:
            chosen = game_filters.notable(
                opened, selection, opening, list(dict.fromkeys(kinds)), top
            )
            if not (ids := list(dict.fromkeys(pick.game for pick in chosen))):
                raise LeagueError(
                    f"{opened.name} has no notable game of the kind {' or '.join(kinds)}. Give "
                    "another --kind, or wider filters."
                )
        elif selection == Selection() and opening is None:
            ids = reader.games()["id"].to_list()
        else:
            ids = game_filters.matching(opened, selection, opening)
        reasons = pl.DataFrame(chosen, _PICKS, orient="row")
        if is_folder:
            _write_folder(_trees(reader, ids, chosen), out, len(str(max(ids))))
        elif out.suffix.lower() == ".sgf":
            with written_for_user(out) as file:
                file.writelines(tree for _, _, tree in _trees(reader, ids, chosen))
        elif kinds:
            table = reasons.join(reader.games(), "id", maintain_order="left")
            write_table(with_provenance(table, reader), out)
        else:
            table = reader.games().filter(pl.col("id").is_in(ids))
            write_table(with_provenance(table, reader), out)
    return Written(len(ids), reasons, tuple(dict.fromkeys(opened.warnings)))


def sgf_of(league: Path, ids: list[int], chosen: list[Pick]) -> bytes:
    with read_league(league) as reader:
        return b"".join(tree for _, _, tree in _trees(reader, ids, chosen))


def _trees(reader: Reader, ids: list[int], chosen: list[Pick]) -> Iterator[tuple[int, str, bytes]]:
    """Each game's id, its first kind or `game`, and its SGF. Notable ones keep their order."""
    by_game: dict[int, list[Pick]] = {}
    for pick in chosen:
        by_game.setdefault(pick.game, []).append(pick)
    for some in [[game] for game in ids] if chosen else [ids]:
        for game in reader.whole_games(some):
            own = by_game.get(game["id"], [])
            reasons = [f"{pick.kind}: {pick.reason} See move {pick.move}." for pick in own]
            tree = to_sgf(reader.record(game), reasons, _marks(own))
            yield game["id"], own[0].kind if own else "game", tree


def _marks(own: list[Pick]) -> Mapping[int, Annotation]:
    remarks: dict[int, Annotation] = {}
    for pick in own:
        remark = remarks.setdefault(pick.move - 1, Annotation(is_marked=True))
        remark.lines.append(f"{pick.kind.title()}: {pick.reason}")
    return remarks


def _write_folder(trees: Iterator[tuple[int, str, bytes]], folder: Path, digits: int) -> None:
    """It must hold no SGF yet, which would be overwritten or mixed with these."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.glob("*.sgf")):
            raise LeagueError(f"{folder} has SGF files already. Give --out a new folder.")
        for game, kind, tree in trees:
            (folder / f"{kind}-{game:0{digits}}.sgf").write_bytes(tree)
    except OSError as error:
        raise LeagueError(
            f"{folder} cannot be written ({error.strerror}). Give another --out."
        ) from error
