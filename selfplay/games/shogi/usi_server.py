"""Run one of our players as a USI engine."""

from functools import partial

from goleague.selfplay.games.shogi.protocol.usi_commands import UsiCommands
from goleague.selfplay.players.uci.server import serve_with

serve = partial(serve_with, UsiCommands)
