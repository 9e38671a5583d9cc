"""The kinds of notable games that only Go has."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from goleague.analysis.formatting import SIDE_NAMES
from goleague.analysis.notable import NotableFinder, NotableGame
from goleague.analysis.openings import ranking
from goleague.analysis.openings.line_stats import longest_named_start
from goleague.analysis.openings.tree import OpeningTree, nodes_in
from goleague.selfplay.core.colours import BLACK

_CLOSE_POINTS, _KO_CAPTURES, _STONES = 3.0, 3, 5


class GoNotableFinder(NotableFinder):
    """Also finds close games, ko fights, large captures and the first use of each joseki."""

    kinds = ("upset", "comeback", "close", "ko", "capture", "joseki", "stage", "surprise")

    def close(self) -> Iterator[NotableGame]:
        """Yield the smallest margins, and among equal ones the latest game."""
        games = self._won.select("id", "winner", pl.col("margin").abs())
        games = games.filter(pl.col("margin") <= _CLOSE_POINTS)
        games = games.sort("margin", "id", descending=[False, True])
        for game, winner, margin in games.head(self._top).rows():
            reason = f"{SIDE_NAMES[winner]} wins by {margin:g} point{'s' * (margin != 1)}."
            yield NotableGame(game, "close", self._turning_point(game), reason)

    def ko(self) -> Iterator[NotableGame]:
        for game, move, count in self._greatest("ko", _KO_CAPTURES):
            reason = f"one ko is taken {count} times, the last at move {move}."
            yield NotableGame(game, "ko", move, reason)

    def capture(self) -> Iterator[NotableGame]:
        for game, move, count in self._greatest("captures", _STONES):
            yield NotableGame(game, "capture", move, f"move {move} captures {count} stones.")

    def joseki(self) -> Iterator[NotableGame]:
        tree = OpeningTree(self._corpus, in_corners=True)
        candidates = ranking.candidates(tree, tree.root, None)
        named, times = tree.analysis.named_lines(tree.tokenizer), tree.corpus.timeline.times.ravel()
        for node in nodes_in(ranking.most_interesting(tree, candidates, self._top)):
            rows, sides = tree.occurrences(node)
            first, tokens = np.lexsort((sides, times[sides]))[0], tree.tokens(node)
            name, _ = longest_named_start(tokens, named)
            reason = (
                f"the first of {len(rows):,} times that {tree.analysis.line_text(tree.key(tokens))}"
                f"{f' ({name})' if name else ''} is played, turned or mirrored."
            )
            move = int(tree.rows.turns[rows[first], node.length - 1]) + 1
            yield NotableGame(int(self._ids[sides[first] // 2]), "joseki", move, reason)

    def _fewest_moves(self) -> float:
        return self._corpus.size**2 // 4

    @cached_property
    def _captures(self) -> pl.DataFrame:
        """Only early captures count, since beginners fill the board and capture it repeatedly."""
        from goleague.selfplay.games.go.rules.replay import replay

        parts = []
        for first, games in self._corpus.games.parts():
            (events, _), (game, turn) = replay(games), games.places()
            began = turn - 3 * (events["ko"] - 1).clip(min=0)  # A threat and an answer lie between.
            kept = (began < games.size**2) & (events["captures"] > 0)
            kept &= self._is_counted[first + game, games.colours - BLACK]
            columns = {"game": self._ids[first + game], "move": turn + 1}
            columns |= {name: events[name] for name in ("ko", "captures")}
            parts.append(pl.DataFrame({name: values[kept] for name, values in columns.items()}))
        return pl.concat(parts)

    def _greatest(self, column: str, least: int) -> list[tuple[int, int, int]]:
        """Return the game, move and value of the largest in a column, at most one for each game."""
        captures = self._captures.select("game", "move", column).filter(pl.col(column) >= least)
        ranked = captures.sort(column, "game", descending=True, maintain_order=True)
        return ranked.filter(pl.col("game").is_first_distinct()).head(self._top).rows()
