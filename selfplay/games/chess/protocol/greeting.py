"""What one of our players says of itself to a GUI. This loads quickly, since GUIs soon give up."""

from goleague.selfplay.games.chess.rules.notation import MAX_LEGAL
from goleague.selfplay.players.uci.declared_options import UciOption, by_name, greeting_of

OPTIONS = by_name(
    UciOption("MultiPV", "spin", "1", (1, MAX_LEGAL)),
    UciOption("Move Overhead", "spin", "50", (0, 60_000)),
    UciOption("Ponder", "check", "false"),
    UciOption("Threads", "spin", "1", (1, 1)),
    UciOption("UCI_AnalyseMode", "check", "false"),
    UciOption("UCI_Chess960", "check", "false"),
    UciOption("UCI_ShowWDL", "check", "false"),
)


def greeting(name: str) -> list[str]:
    return greeting_of(name, OPTIONS)
