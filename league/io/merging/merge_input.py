"""The inputs of a merge, and the check that they fit together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from goleague.league.store.costs import WATTS
from goleague.league.store.database import GameId
from goleague.league.store.handicap_books import handicaps_in
from goleague.league.store.reader import read_league
from goleague.league.store.schema import restored_path
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.text_files import printable

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class MergeInput:
    """The contents of one league, read from its folder or from an exported table."""

    path: Path
    label: str
    """It is put before the names of its checkpoints, if another league has the same names."""
    game_id: GameId | None
    """None if it holds no game."""
    rules: set[Game]
    """The rules of the rated games that it played itself."""
    players: list[Row]
    """They are in the order of joining, and their paths are absolute."""
    games: Callable[[], Iterator[Row]]
    settings: dict[str, Any]
    last_played: str
    """When its latest rated game ended, in ISO form. Empty if it has none."""
    training: list[tuple[str, Row]] = field(default_factory=list)
    """The rows of its training logs, each with its run."""


def input_from_league(league: Path, with_moves: bool = True) -> MergeInput:
    def games() -> Iterator[Row]:
        with read_league(league) as reader:
            watts = reader.setting(WATTS)
            for game in reader.rows_of_games():
                game[WATTS] = game[WATTS] or watts
                yield game if with_moves else game | {"moves": b"", "notes": None}

    with read_league(league) as reader:
        folder, players = reader.folder, reader.rows_of_players()
        for player in players:
            player["path"] = player["path"] and restored_path(player["path"], folder)
        label, logs = printable(folder.resolve().name), reader.training_rows()
        facts = reader.settings(), reader.last_played(), logs
        game_id = reader.game_id if reader.last_game() else None
        return MergeInput(folder, label, game_id, reader.rules(), players, games, *facts)


def require_same_rules(sources: Sequence[MergeInput]) -> None:
    """Refuse leagues of different games, or whose rated games differ in rules or handicaps."""
    games = {source.game_id: source.path for source in reversed(sources) if source.game_id}
    if len(games) > 1:
        (game, path), (other, other_path), *_ = games.items()
        raise LeagueError(
            f"{other_path} has games of {other.described_beside(game)}, and {path} of "
            f"{game.described_beside(other)}. They cannot share one scale: rate them apart."
        )
    places = {rules: source.path for source in reversed(sources) for rules in source.rules}
    if len(places) > 1:
        (rules, path), (others, other_path), *_ = places.items()
        raise LeagueError(
            f"{other_path} has games on {others}, and {path} on {rules}. Games under different "
            "rules cannot share one scale: rate them apart."
        )
    by_handicap = {bool(handicaps_in(it.settings)): it.path for it in sources if it.rules}
    if len(by_handicap) > 1:
        raise LeagueError(
            f"{by_handicap[True]} has games from a handicap, and {by_handicap[False]} has even "
            "ones. They cannot share one scale: rate them apart."
        )
