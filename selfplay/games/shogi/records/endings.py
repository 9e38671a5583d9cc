"""Who won a recorded game, and how. Files mostly say it only by whose turn it is."""

from typing import Literal, NamedTuple, TypeAlias

from goleague.selfplay.core.colours import BLACK, WHITE, Winner
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.shogi.records.pieces import turn_after
from goleague.selfplay.games.shogi.rules import notation

Victor: TypeAlias = Literal["B", "W", "draw", "mover", "opponent"]
"""`mover` is the side whose turn it is at the end, and `opponent` is the other."""

WINNERS: dict[int, Winner] = {BLACK: "B", WHITE: "W"}
FORFEIT, IMPASSE, DECLARATION, UNKNOWN = "forfeit", "impasse", "declaration", "unknown"
FOULS = (FORFEIT, notation.ENDINGS[notation.PERPETUAL_CHECK])
OWN_ENDINGS = (
    *notation.ENDINGS,
    *("resignation", "time", FORFEIT, "adjudication", IMPASSE, "agreement", "void"),
)


class StatedEnd(NamedTuple):
    """What a file says of the end of a game. One that was broken off has no victor."""

    victor: Victor | None
    ending: str

    def winner(self, to_play: int) -> Winner | None:
        if self.victor == "mover":
            return WINNERS[to_play]
        return WINNERS[BLACK + WHITE - to_play] if self.victor == "opponent" else self.victor


BROKEN_OFF = StatedEnd(None, UNKNOWN)


def end_to_write(record: GameRecord) -> StatedEnd:
    """Return the nearest end that both formats have, so that any reader finds the right winner."""
    ending = record.ending
    if record.winner is None:
        return BROKEN_OFF
    if record.winner == "draw":
        return StatedEnd("draw", ending)
    if record.winner == WINNERS[turn_after(len(record.moves), record.start)]:
        return StatedEnd("mover", FORFEIT if ending in FOULS else ending)
    if ending in FOULS:
        return StatedEnd("opponent", FORFEIT)
    return StatedEnd("opponent", ending if ending in ("time", "checkmate") else "resignation")
