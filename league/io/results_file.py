"""Read files of results: CSV, TSV, Parquet, PGN and gogui-twogtp's `.dat`."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from goleague.league.io.merging import exported_tables
from goleague.league.io.merging.merge_input import MergeInput
from goleague.league.io.pgn import is_pgn, pgn_warnings, read_pgn
from goleague.league.io.rateable_games import (
    as_results,
    causes_of_unevenness,
    commonest_size,
    drop_games,
)
from goleague.league.io.result_set import ResultSet
from goleague.league.io.result_text import Colour, by_colour, by_number
from goleague.league.io.twogtp import TwogtpProgram, is_twogtp, name_programs, read_twogtp
from goleague.league.players.step_names import runs_among
from goleague.league.store.schema import PLAYED, SELF_PLAY
from goleague.league.tables import is_parquet, parse_table, read_table
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import SIDES
from goleague.selfplay.core.text_files import read_text

_REQUIRED = {
    "black": ("black", "pb", "black player", "player black", "black name"),
    "white": ("white", "pw", "white player", "player white", "white name"),
    "result": ("winner", "result", "re", "outcome", "score"),
}
_BOARD = {
    "size": ("size", "board size", "boardsize", "sz"),
    "komi": ("komi", "km"),
    "handicap": ("handicap", "ha"),
}
_TABLE_RESULTS = "such as B, W+3.5, draw or the winner's name"
_PGN_RESULTS = "of 1-0, 0-1 or 1/2-1/2"


class ResultFiles(NamedTuple):
    """The contents of some results files."""

    exports: list[MergeInput]
    games: dict[Path, pl.DataFrame]
    """The rows that are not from an export, and so give only the players' names."""
    unknown: int
    warnings: list[str]


def read_files(paths: Sequence[Path], one_zero: Colour | None) -> ResultFiles:
    texts = {path: read_text(path) for path in paths if not is_parquet(path)}
    programs, warnings = name_programs({p: text for p, text in texts.items() if is_twogtp(text)})
    exported, games, unknown = [], {}, 0
    for path in paths:
        unit = "line" if path in texts else "row"
        examples = _PGN_RESULTS if is_pgn(path, texts.get(path, "")) else _TABLE_RESULTS
        table = _read(path, text := texts.pop(path, None), programs)
        if "black_id" in table and "fingerprint" in table and len(table):
            exported.append(
                exported_tables.input_from_table(path, table.filter(pl.col("black_id") != ""), unit)
            )
            if (table := table.filter(black_id="")).is_empty():
                continue
        if "score" not in table:
            table = _with_scores(table, one_zero, f"{path}, {unit}")
        games[path], causes = _usable(path, table, unit)
        if text and "has_end" in table:
            causes += pgn_warnings(path, text, table)
        unknown, warnings = unknown + table["score"].null_count(), warnings + causes
        if games[path].is_empty():
            raise LeagueError(f"{path} has no game between two players with a result {examples}.")
    return ResultFiles(exported, games, unknown, warnings)


def results_by_player_name(
    files: ResultFiles, size: int | None, others: Sequence[str] = ()
) -> ResultSet:
    """Sum up the files' `games`. `others` are the players of any league that is rated with them."""
    _require_one_league(files.games, others)
    games, warnings = pl.concat(map(_with_board, files.games.values())), [*files.warnings]
    size = size or commonest_size(games.filter("is_own")) or commonest_size(games)
    games, counts = drop_games(games, causes_of_unevenness(games, size))
    warnings += [f"Games left out of the ratings: {counts}."] * bool(counts)
    if games.is_empty() and not others:
        raise LeagueError(f"{', '.join(map(str, files.games))} has no even game: {counts}.")
    names = _names(games)
    if usual := _usual_spellings(games, names):
        games = games.with_columns(pl.col(SIDES).replace(usual))
        other, first = next(iter(usual.items()))
        more = f" The same is done for {len(usual) - 1:,} more names." * (len(usual) > 1)
        warnings.append(f"{other!r} is taken to be {first!r}.{more}")
    runs = runs_among([name for name in names if name not in usual])
    results = as_results(games, distinct=(~pl.col("is_repeat")).sum().clip(1))
    return ResultSet(results, runs=runs, sequences=runs, unknown=files.unknown, warnings=warnings)


def _read(path: Path, text: str | None, programs: Mapping[TwogtpProgram, str]) -> pl.DataFrame:
    """Read one file of any of the formats. `text` is None for Parquet."""
    columns = _REQUIRED | _BOARD | exported_tables.COLUMNS
    if text is None:
        return read_table(path, columns, list(_REQUIRED))
    if is_twogtp(text):
        return read_twogtp(path, text, programs)
    if is_pgn(path, text):
        return read_pgn(path, text)
    return parse_table(path, text, columns, list(_REQUIRED))


def _with_scores(table: pl.DataFrame, one_zero: Colour | None, where: str) -> pl.DataFrame:
    if _is_bare_export(table):  # As in its league, these count in no rating.
        is_named = pl.all_horizontal(pl.col(SIDES) != "")
        table = table.filter(is_named, pl.col("source") != SELF_PLAY)
    if len(nameless := table.filter(pl.any_horizontal(pl.col(SIDES) == ""))):
        raise LeagueError(
            f"{where} {nameless['line'][0]} lacks a player. Name both, or delete the row."
        )
    table = _scored(table, one_zero, where)
    if len(known := table.drop_nulls("score")) and _could_be_names(known):
        raise LeagueError(
            f"{where} {known['line'][0]}: every result could be a colour, or the name of one of "
            "its players. Write black, white or draw."
        )
    return table.with_columns(is_repeat=False)


def _usable(path: Path, table: pl.DataFrame, unit: str) -> tuple[pl.DataFrame, list[str]]:
    """Return the games between two players that have a result, and warnings about the others."""
    warnings = []
    if len(unclear := table.filter(pl.col("score").is_null())):
        line, result = unclear.select("line", "result").row(0)
        warnings.append(
            f"{path}: left out, with no known result: {len(unclear):,} of the rows, the first "
            f"on {unit} {line} ({result[:40] or 'empty'})."
        )
    table = table.drop_nulls("score")
    if len(alone := table.filter(pl.col("black") == pl.col("white"))):
        warnings.append(
            f"{path}: left out, with one player on both sides: {len(alone):,} of the rows, "
            f"the first on {unit} {alone['line'][0]}."
        )
    return table.filter(pl.col("black") != pl.col("white")), warnings


def _with_board(table: pl.DataFrame) -> pl.DataFrame:
    """Add the columns that tell whether a game is even. They are null if the file lacks them."""

    def number(column: str) -> pl.Expr:
        text = pl.col(column) if column in table else pl.lit(None, pl.String)
        return text.str.replace(",", ".").str.extract(r"^[-+]?\d+(\.\d+)?", 0).cast(pl.Float64)

    return table.select(
        *(*SIDES, "score", "is_repeat"),
        size=number("size").cast(pl.Int64, strict=False),
        komi=number("komi"),
        handicap=number("handicap"),
        has_setup=False,
        is_own=pl.col("source") == PLAYED if _is_bare_export(table) else False,
    )


def _is_bare_export(table: pl.DataFrame) -> bool:
    """Tell whether it is a league's table without players' ids, as earlier releases wrote it."""
    return all(column in table for column in ("source", "round", "book_moves"))


def _require_one_league(games: Mapping[Path, pl.DataFrame], others: Sequence[str]) -> None:
    """Two leagues may give one name to different players, or hold the same game."""
    names = set(others)
    for path, table in games.items():
        if _is_bare_export(table):
            own = table.filter(pl.col("round") != "", source=PLAYED)
            if names & {*_names(own)} or own.select(*SIDES, "round").is_duplicated().any():
                raise LeagueError(
                    f"{path} is an export that knows its players only by name, so its games cannot "
                    "be told from another league's. Rate the leagues themselves, as in `league "
                    "rate A B`, or export them again."
                )
            names |= {*_names(own)}


def _scored(table: pl.DataFrame, one_zero: Colour | None, where: str) -> pl.DataFrame:
    """A player may be called B or 1, so the whole column decides whether it holds names."""
    table = table.with_columns(text=pl.col("result").str.to_lowercase())
    texts = table["text"].unique().to_list()
    numbers = {t: 1 - s if one_zero == "white" else s for t, s in by_number(texts).items()}
    colours = {text: score for text in texts if (score := by_colour(text)) is not None}
    if colours and len(colours) == len(texts):  # No name or number is in doubt.
        return table.with_columns(score=pl.col("text").replace_strict(colours))
    is_black, is_white = (pl.col("text") == pl.col(side).str.to_lowercase() for side in SIDES)
    is_black &= pl.col("result") != pl.col("white")
    spelt, named = pl.col("spelt"), pl.col("named")
    table = table.with_columns(
        spelt=pl.col("text").replace_strict(
            colours | numbers, default=None, return_dtype=pl.Float64
        ),
        named=pl.when(is_black).then(1.0).when(is_white).then(0.0),
    )
    has_names, has_others = table.select(
        names=(spelt.is_null() & named.is_not_null()).any(),
        others=(spelt.is_in([0.0, 1.0]) & named.is_null()).any(),
    ).row(0)
    if has_names and has_others and len(unclear := table.filter(spelt != named)):
        line, result = unclear.select("line", "result").row(0)
        raise LeagueError(
            f"{where} {line}: the result {result!r} could mean more than one thing. Write black, "
            "white or draw."
        )
    is_name = named.is_not_null() & pl.lit(has_names)
    decisive = [text for text, score in numbers.items() if score != 0.5]
    if not one_zero and len(unclear := table.filter(pl.col("text").is_in(decisive) & ~is_name)):
        line, result = unclear.select("line", "result").row(0)
        raise LeagueError(
            f"{where} {line}: the result {result!r} is ambiguous, as 1-0 means that White won in "
            "chess. Say who won a 1-0, or a 1, with --one-zero black or --one-zero white."
        )
    return table.with_columns(score=pl.when(is_name).then(named).otherwise(spelt))


def _could_be_names(table: pl.DataFrame) -> bool:
    result, score = pl.col("result"), pl.col("score")
    is_black, is_white = (result == pl.col(side) for side in SIDES)
    differs = (is_black & (score == 0)) | (is_white & (score == 1))
    return bool(table.select((is_black | is_white | (score == 0.5)).all() & differs.any()).item())


def _names(results: pl.DataFrame) -> list[str]:
    """Return the players in their order of appearance."""
    first_games = results.filter(pl.any_horizontal(pl.col(SIDES).is_first_distinct()))
    return list(dict.fromkeys(chain.from_iterable(first_games.select(SIDES).iter_rows())))


def _usual_spellings(results: pl.DataFrame, names: list[str]) -> dict[str, str]:
    """Names that differ only in case, width or a full stop are one player, unless they meet."""
    keys = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names}
    spellings: dict[str, list[str]] = {}
    for name, key in keys.items():
        spellings.setdefault(key, []).append(name)
    if len(spellings) == len(names):
        return {}
    folded = results.select(pl.col(SIDES).replace(keys))
    distinct = set(folded.filter(pl.col("black") == pl.col("white"))["black"])
    merged = (forms for key, forms in spellings.items() if key not in distinct)
    return {other: first for first, *others in merged for other in others}
