"""What one league brings to a merge, whether it comes from its folder or from a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from goleague.league.store.reader import read_league
from goleague.league.store.schema import restored_path
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import printable
from goleague.selfplay.games.go.game import Go

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Part:
    path: Path
    label: str
    """It comes before the names of its checkpoints, where another league has the same."""
    rules: set[Go]
    """Of its own rated games."""
    players: list[Row]
    """In the order of joining, with absolute paths."""
    games: Callable[[], Iterator[Row]]
    settings: dict[str, Any]
    last_played: str
    """When its latest rated game ended, in ISO form. Empty if it has none."""
    training: list[tuple[str, Row]] = field(default_factory=list)
    """The rows of its training logs, each with its run."""


def part_of_league(league: Path, with_moves: bool = True) -> Part:
    def games() -> Iterator[Row]:
        with read_league(league) as reader:
            for game in reader.rows_of_games():
                yield game if with_moves else game | {"moves": b"", "notes": None}

    with read_league(league) as reader:
        folder, players = reader.folder, reader.rows_of_players()
        for player in players:
            player["path"] = player["path"] and restored_path(player["path"], folder)
        label, logs = printable(folder.resolve().name), reader.training_rows()
        facts = reader.settings(), reader.last_played(), logs
        return Part(folder, label, reader.rules(), players, games, *facts)


def require_same_rules(parts: Sequence[Part]) -> None:
    places = {rules: part.path for part in reversed(parts) for rules in part.rules}
    if len(places) > 1:
        (rules, path), (others, other_path), *_ = places.items()
        raise LeagueError(
            f"{other_path} has games on {others}, and {path} on {rules}. Games under different "
            "rules cannot share one scale: rate them apart."
        )
