"""Run one of our players as a UCI engine."""

from functools import partial

from goleague.selfplay.games.chess.protocol.uci_commands import UciCommands
from goleague.selfplay.players.uci.server import serve_with

serve = partial(serve_with, UciCommands)
