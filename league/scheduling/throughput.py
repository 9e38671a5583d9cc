"""Measures how fast games are going, to estimate how long the rest will take."""

import time

_FIRST_ESTIMATE_SECONDS = 2


class Throughput:
    """Measures progress in moves, since games that start together also end together."""

    def __init__(self, typical_moves: float, moves_before: int) -> None:
        self.games = self._engine_games = self._finished_moves = 0
        self._typical_moves = typical_moves
        self._started, self.moves_before = time.monotonic(), moves_before

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def count(self, moves: int, is_counted: bool, has_engine: bool) -> None:
        """Take in a game that has ended."""
        self._finished_moves += moves
        self.games += is_counted
        self._engine_games += is_counted and has_engine

    def seconds_left(
        self, moves: int, in_play: int, games_left: int, engine_share: float
    ) -> float | None:
        """Return None if it is too early to say. `moves` and `games_left` include games in play."""
        if self.seconds < _FIRST_ESTIMATE_SECONDS or not moves:
            return None
        # The first games to end are the short ones, so those in play count as typical games.
        total_moves = self._finished_moves + in_play * self._typical_moves
        length = total_moves / max(1, self.games + in_play)
        games = self.games + games_left
        left_over_done = max(games * length - moves, in_play * length / 10) / moves
        if self._engine_games:  # They have their own queue, and often end last.
            left_over_done = max(left_over_done, games * engine_share / self._engine_games - 1)
        return left_over_done * self.seconds
