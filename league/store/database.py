"""The base class of a league's reader and writer, with the queries that both need."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from goleague.league.store.repeats import CountedGame
from goleague.league.store.schema import HANDICAP, NUMBER, OPENING_KIND_SQL, PLAYED
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game

COMMAND_KEY = "command/"
"""It begins the key in `settings` of each command that has played. See `RecordedCommand`."""


class GameId(NamedTuple):
    """The name and version of a `Game`, as a file stores them. The game need not be installed."""

    name: str = DEFAULT_GAME
    version: int = 1

    @classmethod
    def stored_in(cls, facts: Mapping[str, Any]) -> "GameId":
        """Read the keys `game` and `game_version`. A file without them holds the default game."""
        return cls(facts["game"], facts["game_version"]) if "game" in facts else cls()

    def to_store(self) -> dict[str, Any]:
        return {} if self == GameId() else {"game": self.name, "game_version": self.version}

    def described_beside(self, other: "GameId") -> str:
        """Return its name, with its version if only that tells it from the other."""
        return f"{self.name}, version {self.version}" if self.name == other.name else self.name


class Database:
    """An open league."""

    def __init__(self, connection: sqlite3.Connection, folder: Path) -> None:
        self._connection, self.folder = connection, folder
        self.game_id = GameId.stored_in(self.settings())

    @property
    def game(self) -> type[Game]:
        """The game that the league's games are of. Each of them has its own rules."""
        return load_game(self.game_id.name)

    def settings(self) -> dict[str, Any]:
        rows = self._connection.execute("SELECT key, value FROM settings")
        return {key: json.loads(value) for key, value in rows}

    def setting(self, key: str) -> Any:
        """Return one stored setting, or None if there is none."""
        row = self._connection.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def rows_of_players(self) -> list[dict[str, Any]]:
        """Return every column of every player, in the order in which they joined."""
        query = "SELECT * FROM players ORDER BY coalesce(seniority, id), id"
        return list(as_dicts(self._connection.execute(query)))

    def last_game(self) -> int:
        """Return the id of the last game, or 0."""
        return int(self._connection.execute("SELECT max(id) FROM games").fetchone()[0] or 0)

    def last_played(self) -> str:
        """Return when the latest rated game ended, in ISO form, or an empty text."""
        query = f"SELECT coalesce(max(finished_at), '') FROM games WHERE source = '{PLAYED}'"
        return str(self._connection.execute(query).fetchone()[0])

    def handicap_games(self, game: Game) -> list[tuple[CountedGame, bytes]]:
        """Return the decided games at this handicap and komi, each with the opening it was given.

        They are sorted by their players and their place in the match, which is their `round`.
        Where merged leagues give two games one place, the later takes the next that is free.
        """
        query = f"""
            SELECT black, white, json_extract(info, '$.{NUMBER}'), winner, fingerprint,
                {OPENING_KIND_SQL}, substr(moves, 1, 2 * (book_moves - varied_moves))
            FROM games WHERE source = '{HANDICAP}' AND winner IS NOT NULL
                AND handicap = ? AND komi IS ? ORDER BY 1, 2, 3, id
        """
        games, ends = [], Counter[tuple[int, int]]()
        for *row, opening in self._connection.execute(
            query, [len(game.handicap), game.rules.get("komi")]
        ):
            played = CountedGame._make(row)
            played = played._replace(round=max(played.round, ends[played.pair]))
            ends[played.pair] = played.round + 1
            games.append((played, opening))
        return games

    def handicap_failures(
        self, ids: tuple[int, int], game: Game
    ) -> tuple[int, list[tuple[str, str, int, str]]]:
        """Return what `Reader.unscored` and `Reader.faults` do, for one handicap match."""
        query = f"""
            SELECT name, ending, count(*), cause, max(games.id)
            FROM games LEFT JOIN players ON players.id = at_fault
            WHERE source = '{HANDICAP}' AND (winner IS NULL OR at_fault)
                AND black = ? AND white = ? AND handicap = ? AND komi IS ?
            GROUP BY at_fault, ending
        """
        values = *ids, len(game.handicap), game.rules.get("komi")
        rows = [row[:-1] for row in self._connection.execute(query, values)]
        unscored = sum(count for name, _, count, _ in rows if name is None)
        return unscored, [row for row in rows if row[0] is not None]

    def has_handicap_games(self) -> bool:
        query = f"SELECT 1 FROM games WHERE source = '{HANDICAP}'"
        return self._connection.execute(query).fetchone() is not None

    def only_in_handicap_games(self) -> list[str]:
        """Return the names of the players outside any pool who have played no other game."""
        query = f"""
            WITH sides AS (
                SELECT black AS id, source FROM games UNION ALL SELECT white, source FROM games
            )
            SELECT name FROM players JOIN sides USING (id) WHERE role != 'checkpoint'
            GROUP BY id HAVING min(source = '{HANDICAP}')
        """
        rows = self._connection.execute(query) if self.has_handicap_games() else ()
        return [name for (name,) in rows]


def as_dicts(cursor: sqlite3.Cursor) -> Iterator[dict[str, Any]]:
    """Fetch all rows at once, which ends the read. Of two columns with one name, the last wins."""
    columns = [column[0] for column in cursor.description]
    return (dict(zip(columns, row, strict=True)) for row in cursor.fetchall())
