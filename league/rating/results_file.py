"""Other people's results: CSV, TSV, Parquet, PGN and gogui-twogtp's `.dat`."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import polars as pl

from goleague.league.rating.pgn import is_pgn, read_pgn
from goleague.league.rating.source import Source
from goleague.league.rating.spelling import Colour, by_colour, by_number
from goleague.league.rating.twogtp import Program, is_twogtp, name_programs, read_twogtp
from goleague.league.step_names import runs_among
from goleague.league.tables import is_parquet, parse_table, read_table
from goleague.league.text_files import read_text
from goleague.selfplay.errors import LeagueError

_COLUMNS = {
    "black": ("black", "pb", "black player", "player black", "black name"),
    "white": ("white", "pw", "white player", "player white", "white name"),
    "result": ("winner", "result", "re", "outcome", "score"),
}
_SEATS = ("black", "white")
_TABLE_RESULTS = "such as B, W+3.5, draw or the winner's name"
_PGN_RESULTS = "of 1-0, 0-1 or 1/2-1/2"


def read_results(paths: Sequence[Path], one_zero: Colour | None) -> Source:
    texts = {path: read_text(path) for path in paths if not is_parquet(path)}
    programs, warnings = name_programs({p: text for p, text in texts.items() if is_twogtp(text)})
    tables, unknown = [], 0
    for path in paths:
        unit = "line" if path in texts else "row"
        examples = _PGN_RESULTS if is_pgn(path, texts.get(path, "")) else _TABLE_RESULTS
        table = _read(path, texts.pop(path, None), programs, one_zero)
        if len(unclear := table.filter(pl.col("score").is_null())):
            line, result = unclear.select("line", "result").row(0)
            unknown += len(unclear)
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
        table = table.filter(pl.col("black") != pl.col("white"))
        if table.is_empty():
            raise LeagueError(f"{path} has no game between two players with a result {examples}.")
        if _could_be_names(table):
            warnings.append(
                f"{path}: the results are read as colours, but each is also the name of one of "
                "its players. If they are names, write black, white or draw in their place."
            )
        tables.append(table.select(*_SEATS, "score", "is_repeat"))
    results = pl.concat(tables)
    names = _names(results)
    usual = _usual_spellings(results, names)
    if usual:
        results = results.with_columns(pl.col(_SEATS).replace(usual))
        other, first = next(iter(usual.items()))
        more = f" So it is with {len(usual) - 1:,} more names." * (len(usual) > 1)
        warnings.append(f"{other!r} is taken to be {first!r}.{more}")
    runs = runs_among([name for name in names if name not in usual])
    return Source(
        results.drop("is_repeat"),
        runs=runs,
        sequences=runs,
        repeated=int(results["is_repeat"].sum()),
        unknown=unknown,
        warnings=warnings,
    )


def _read(
    path: Path, text: str | None, programs: Mapping[Program, str], one_zero: Colour | None
) -> pl.DataFrame:
    """Parquet has no `text`."""
    if text is None:
        table, unit = read_table(path, _COLUMNS, list(_COLUMNS)), "row"
    elif is_twogtp(text):
        return read_twogtp(path, text, programs)
    elif is_pgn(path, text):
        return read_pgn(path, text)
    else:
        table, unit = parse_table(path, text, _COLUMNS, list(_COLUMNS)), "line"
    if len(nameless := table.filter(pl.any_horizontal(pl.col(_SEATS) == ""))):
        raise LeagueError(
            f"{path}, {unit} {nameless['line'][0]} lacks a player. Name both, or delete the row."
        )
    return _scored(table, one_zero, f"{path}, {unit}").with_columns(is_repeat=False)


def _scored(table: pl.DataFrame, one_zero: Colour | None, where: str) -> pl.DataFrame:
    """A player may be called B or 1, so the whole column decides whether it holds names."""
    table = table.with_columns(text=pl.col("result").str.to_lowercase())
    texts = table["text"].unique().to_list()
    numbers = {t: 1 - s if one_zero == "white" else s for t, s in by_number(texts).items()}
    colours = {text: score for text in texts if (score := by_colour(text)) is not None}
    if colours and len(colours) == len(texts):  # No name or number is in doubt.
        return table.with_columns(score=pl.col("text").replace_strict(colours))
    is_black, is_white = (pl.col("text") == pl.col(seat).str.to_lowercase() for seat in _SEATS)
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
    is_black, is_white = (result == pl.col(seat) for seat in _SEATS)
    differs = (is_black & (score == 0)) | (is_white & (score == 1))
    return bool(table.select((is_black | is_white | (score == 0.5)).all() & differs.any()).item())


def _names(results: pl.DataFrame) -> list[str]:
    """In order of appearance."""
    debuts = results.filter(pl.any_horizontal(pl.col(_SEATS).is_first_distinct()))
    return list(dict.fromkeys(chain.from_iterable(debuts.select(_SEATS).iter_rows())))


def _usual_spellings(results: pl.DataFrame, names: list[str]) -> dict[str, str]:
    """Names that differ only in case, width or a full stop are one player, unless they meet."""
    keys = {name: unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names}
    spellings: dict[str, list[str]] = {}
    for name, key in keys.items():
        spellings.setdefault(key, []).append(name)
    if len(spellings) == len(names):
        return {}
    folded = results.select(pl.col(_SEATS).replace(keys))
    rivals = set(folded.filter(pl.col("black") == pl.col("white"))["black"])
    merged = (forms for key, forms in spellings.items() if key not in rivals)
    return {other: first for first, *others in merged for other in others}
