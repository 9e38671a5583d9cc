"""A few whole games, from a league or from SGF, and their positions."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from goleague.league.queries.selection import Collection, open_collection
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, GameRecord
from goleague.selfplay.core.record_files import FoundRecord
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.boards import OccupiedPoint, boards_of
from goleague.selfplay.games.go.rules.replay import positions_of
from goleague.selfplay.games.go.rules.ruleset import nearest_komi

_HANDICAP_KOMI = 0.5


def read_records(
    games: Collection, ids: Sequence[int] = (), *, most: int
) -> tuple[list[FoundRecord], list[str]]:
    """And any warnings. The ids of games in SGF count from 1, in the order of reading."""
    with open_collection(games) as opened:
        last = opened.reader.last_game()
        if absent := [game for game in ids if not 1 <= game <= last]:
            raise LeagueError(f"{opened.name} has no game {absent[0]}. Give one from 1 to {last}.")
        if not 1 <= (count := len(set(ids)) or last) <= most:
            way = f"Choose up to {most} with --game ID" if most > 1 else "Give a file with one"
            raise LeagueError(f"{opened.name} has {count:,} games. {way}.")
        found = [
            FoundRecord(game["origin"] or f"{opened.name}#{game['id']}", opened.reader.record(game))
            for game in opened.reader.whole_games(set(ids) or None)
        ]
    return found, opened.warnings


def rules_of(game: GameRecord, usual: Go, komi: float | None) -> Go:
    """With the given komi, else the game's, else what is usual."""
    if komi is None and game.komi is not None:
        komi = nearest_komi(game.komi)
    elif komi is None:
        komi = _HANDICAP_KOMI if game.handicap else usual.komi
    return replace(usual, komi=komi)


def positions_in(game: GameRecord, rules: Go, source: str) -> Array:
    """Before each move, and the last. An edit wipes the history that networks are shown."""
    try:
        if not game.edits:
            return positions_of(rules, game.moves, game.colours, game.setup)
        boards, starts = boards_of(game), [0, *game.edits_by_move()]
    except ValueError as error:
        raise LeagueError(f"{source}: {error}. Mend it there.") from error
    except OccupiedPoint as error:
        raise LeagueError(
            f"{source}: move {error.move} is on an occupied point. Mend it there."
        ) from error
    parts = [
        positions_of(rules, game.moves[start:end], game.colours[start:end], boards[start])
        for start, end in pairwise([*starts, len(game.moves)])
    ]
    return np.concatenate([*(part[:-1] for part in parts), parts[-1][-1:]], dtype=parts[0].dtype)
