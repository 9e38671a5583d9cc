"""The game that a controller has set up."""

from collections.abc import Sequence

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.jit import Record
from goleague.selfplay.games.go.protocol.gtp_stream import CommandFailure
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.ruleset import EMPTY, Rules
from goleague.selfplay.games.go.rules.scoring import count_by_playouts
from goleague.selfplay.games.go.rules.state import GoState


class GtpState:
    """Unlike a league's game, it may take moves out of turn, go on after its end, and go back."""

    def __init__(
        self, rules: Rules, handicap: Sequence[int] = (), moves: Sequence[tuple[int, int]] = ()
    ) -> None:
        self.rules, self.handicap = rules, handicap
        self.moves: list[tuple[int, int]] = []
        """Each with its colour first."""
        self.game = GoState(rules, handicap)
        for colour, move in moves:
            self.play(colour, move)

    @property
    def is_empty(self) -> bool:
        return not self.game.stones.any()

    def play(self, colour: int, move: int) -> None:
        game = self.game.resumed(colour)
        try:
            game.play(move)
        except ValueError as error:
            raise CommandFailure("illegal move") from error
        self.game = game
        self.moves.append((colour, move))

    def position_for(self, colour: int) -> Record:
        return self.game.resumed(colour).position

    def score(self) -> str:
        margin = count_by_playouts(self.game).margin
        return f"{'BW'[margin < 0]}+{abs(margin):g}" if margin else "0"

    def stones(self, are_dead: bool) -> list[str]:
        dead = count_by_playouts(self.game).dead
        return [
            to_vertex(move, self.rules.size)
            for move, stone in enumerate(self.game.stones.flat)
            if stone != EMPTY and (move in dead) == are_dead
        ]

    def drawing(self) -> str:
        size, marks = self.rules.size, {EMPTY: ".", BLACK: "X", WHITE: "O"}
        lines = ["", "   " + " ".join(to_vertex(column, size)[0] for column in range(size))]
        for row, stones in enumerate(self.game.stones.tolist()):
            lines.append(f"{size - row:2} " + " ".join(map(marks.__getitem__, stones)))
        return "\n".join(lines)
