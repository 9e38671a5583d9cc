"""What one of our players offers a GUI. This loads quickly, since GUIs soon give up."""

from goleague.selfplay.games.shogi.rules.notation import MAX_LEGAL
from goleague.selfplay.players.uci.declared_options import UciOption, by_name, greeting_of

OPTIONS = by_name(
    UciOption("MoveOverhead", "spin", "50", (0, 60_000)),
    UciOption("MultiPV", "spin", "1", (1, MAX_LEGAL)),
    UciOption("Threads", "spin", "1", (1, 1)),
    UciOption("USI_AnalyseMode", "check", "false"),
    UciOption("USI_Ponder", "check", "false"),
)


def greeting(name: str) -> list[str]:
    """GUIs do not agree on an encoding, so the name is in ASCII."""
    return greeting_of(name.encode("ascii", "replace").decode(), OPTIONS)
