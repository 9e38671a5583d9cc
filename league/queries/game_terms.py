"""How the pages speak of one game's sides, moves and results."""

import polars as pl

from goleague.analysis.game_analysis import GameAnalysis
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord, result_text


def side_names(game: Game | type[Game]) -> list[str]:
    """Return `Black` and `White`, beginning with the side that moves first."""
    return [COLOUR_NAMES[colour] for colour in game.colours(2).tolist()]


def side_columns(game: Game | type[Game], form: str = "{}") -> list[str]:
    """Return the names of a pair of columns, such as `as_{}`, in the same order."""
    return [form.format(name.lower()) for name in side_names(game)]


def in_playing_order(table: pl.DataFrame, game: Game | type[Game]) -> pl.DataFrame:
    """Put the column of the side that moves first before the other side's."""
    names = dict(zip(("black", "white"), side_columns(game), strict=True))
    return table.select(names.get(column, column) for column in table.columns)


def move_unit(analysis: GameAnalysis) -> tuple[str, str]:
    """Return the singular and the plural for one side's move, where those are counted."""
    return ("ply", "plies") if analysis.counts_plies else ("move", "moves")


def own_results(game: Game) -> dict[str, str | None]:
    """Return the text of each `winner`, if the game has its own way to write results, as 1-0.

    Unlike `B+R`, such a result does not say how the game ended.
    """
    records = [GameRecord.of(game, winner=winner) for winner in ("B", "W", "draw")]
    texts = list(map(game.records().result_text, records))
    is_own = texts != list(map(result_text, records))
    return {str(it.winner): text for it, text in zip(records, texts, strict=True) if is_own}
