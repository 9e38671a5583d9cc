"""Seeded games whose moves are stored for each VERSION of the search.

A change that alters one of these games makes a new player of every rated checkpoint. If that is
meant, raise the search's VERSION and store its games:

    PYTHONPATH=tests .venv/bin/python -m compatibility.pinned_games

That command adds only the games that are missing, and never replaces a stored one.

The hash network's outputs are exact on every processor, but `exp` and `log` may differ in the last
bit. So only whole numbers are hashed, and sums of fractions are compared with a tolerance.
"""

import hashlib
import json
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from goleague.league.players.notation import PlayerDefaults, parse_player
from goleague.selfplay import AlphaGoZeroNet
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.searcher import RESIGN
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.check import HashNetwork
from goleague.selfplay.search.params import VERSION, SearchParams
from support.arenas import play_requests

FILE = Path(__file__).with_name("pinned_games.json")
ENCODINGS = ("alphago-zero", "katago", "alphago")
LIGHT = "rollout@visits=60"
FIVE, NINE, NINETEEN = Go(5, 2.5), Go(9, 7.0), Go(19, 7.5)


@dataclass(frozen=True)
class ArenaGame:
    """A whole game in the arena. A player named after an encoding is a hash network."""

    rules: Go
    black: str
    white: str
    seed: int = 1

    def play(self):
        players = [_player(text, self.rules) for text in (self.black, self.white)]
        request = GameRequest(0, *players, self.seed)
        (result,) = play_requests(self.rules, [request], Capacity(2, 2, 64, keeps_policies=True))
        visits = result.notes["visits"].astype(int)
        legal = self.rules.legal_moves(self.rules.new_state().replay(result.moves))
        policies = legal.scatter(result.policies.astype(float), self.rules.policy_size)
        child_visits = np.rint(policies * (visits[:, None] - 1)).astype(int)
        for side, text in enumerate((self.black, self.white)):
            if "gumbel" in text:  # Its policies are softmaxes, and not shares of the visits.
                child_visits[side::2] = 0
        return {
            "moves": _vertices(result.moves.tolist(), self.rules),
            "result": f"{result.winner} by {result.ending}, margin {result.margin}",
            "visits": _digest([visits.tolist(), child_visits.tolist()]),
            "policy_checksum": _checksum(policies @ np.arange(policies.shape[1])),
            "win_checksum": _checksum(result.notes["win"]),
            "lead_checksum": _checksum(np.abs(result.notes["lead"])),
        }


@dataclass(frozen=True)
class GtpGame:
    """The single-game searcher of `league gtp` plays both sides, for at most `moves` moves."""

    rules: Go
    player: str
    moves: int = 40
    seed: int = 1

    def play(self):
        player = _player(self.player, self.rules)
        searcher = MctsSearcher(player, self.rules, torch.device("cpu"), self.seed)
        state, moves, lines, wins = GoState(self.rules), [], [], []
        while not state.is_over and len(moves) < self.moves:
            searcher.begin(state.position)
            while searcher.think():
                pass
            candidates = searcher.candidates()
            lines.append([[it.visits, *map(int, it.line)] for it in candidates])
            wins += [it.win for it in candidates[:1]]
            if (move := searcher.decide()) == RESIGN:
                break
            state.play(move)
            moves.append(move)
        return {
            "moves": _vertices(moves, self.rules),
            "visits": _digest(lines),
            "win_checksum": _checksum(wins),
        }


GAMES = {
    "puct": ArenaGame(FIVE, "alphago-zero", "alphago-zero@visits=48"),
    "puct with noise": ArenaGame(FIVE, "alphago-zero@noise=0.25", "katago@noise=0.5,temperature=1"),
    "puct with resignation": ArenaGame(
        NINE, "katago@resign=0.5", "alphago-zero@resign=0.5", seed=2
    ),
    "puct with and without score": ArenaGame(FIVE, "katago@score=2", "katago@score=0"),
    "puct with other constants": ArenaGame(
        FIVE, "alphago@cpuct=0.3,fpu=0,focus=0,trust=0", "alphago@cpuct=3,final_temperature=1"
    ),
    "puct with quick moves": ArenaGame(FIVE, "katago@quick=0.5", "katago@settled=0.5"),
    "puct on 9x9": ArenaGame(NINE, "katago@visits=12", "alphago@visits=12"),
    "puct on 19x19": ArenaGame(NINETEEN, "katago@visits=4,resign=0.5", "alphago-zero@visits=4"),
    "policy alone": ArenaGame(NINE, "alphago-zero@visits=1", "katago@visits=1"),
    "gumbel": ArenaGame(FIVE, "alphago-zero@gumbel=8", "katago@gumbel=3,quick=0.25"),
    "gumbel against puct on 9x9": ArenaGame(NINE, "alphago@visits=8,gumbel=4", "katago@visits=8"),
    # With this seed, each of the four rules gives a different game.
    "positional superko": ArenaGame(Go(5, 2.0, "positional"), LIGHT, LIGHT, seed=151),
    "situational superko": ArenaGame(Go(5, 2.0, "situational"), LIGHT, LIGHT, seed=151),
    "simple ko": ArenaGame(Go(5, 2.0, "simple"), LIGHT, LIGHT, seed=151),
    "suicide": ArenaGame(Go(5, 2.0, suicide=True), LIGHT, LIGHT, seed=151),
    "random": ArenaGame(NINE, "random", "random"),
    "light rollouts": ArenaGame(FIVE, LIGHT, "rollout@visits=20,gumbel=4"),
    "light rollouts on 9x9": ArenaGame(NINE, "rollout@visits=16", "random"),
    "learnt rollouts": ArenaGame(
        FIVE,
        "rollout@visits=12,patterns=bundled",
        "rollout@visits=12,patterns=bundled,priors=equal",
    ),
    "network with rollouts": ArenaGame(
        FIVE, "katago@visits=12,lambda=0.5", "alphago-zero@visits=12,priors=patterns"
    ),
    "alpha-beta": ArenaGame(FIVE, "alphabeta@depth=3", "alphabeta@depth=2"),
    "alpha-beta on 9x9": ArenaGame(NINE, "random", "alphabeta@depth=1"),
    "gtp puct": GtpGame(FIVE, "alphago-zero@visits=64"),
    "gtp puct on 9x9": GtpGame(NINE, "katago@visits=48,noise=0.25", moves=12),
    "gtp gumbel": GtpGame(FIVE, "katago@visits=16,gumbel=4"),
    "gtp rollouts": GtpGame(FIVE, LIGHT),
    "gtp random": GtpGame(FIVE, "random"),
}


def load(path):
    """The loader of the files that `_player` writes."""
    size, encoding = json.loads(path.read_text())
    encoder = AlphaGoZeroNet(size, blocks=1, channels=8, inputs=encoding).encoder
    return HashNetwork(encoder, Go(size, 0)), encoding


def _player(text, rules):
    name, at, options = text.partition("@")
    if name in ENCODINGS:
        path = Path(f"{name}-{rules.size}.pt")
        path.write_text(json.dumps([rules.size, name]))
        text = f"{path}{at}{options}"
    defaults = PlayerDefaults(
        SearchParams(visits=24, resign=0), Loader(f"{__file__}:load"), timeout=60
    )
    return parse_player(text, rules, defaults)[1]


def _vertices(moves, rules):
    return " ".join(to_vertex(move, rules.size) for move in moves)


def _digest(whole_numbers):
    return hashlib.sha256(json.dumps(whole_numbers).encode()).hexdigest()[:16]


def _checksum(fractions):
    return round(float(np.nansum(fractions, dtype=float)), 4)


def store_missing_games():
    versions = json.loads(FILE.read_text())
    stored = versions.setdefault(str(VERSION), {})
    with TemporaryDirectory() as folder, chdir(folder):
        stored |= {name: game.play() for name, game in GAMES.items() if name not in stored}
    FILE.write_text(json.dumps(versions, indent=2) + "\n")


if __name__ == "__main__":
    store_missing_games()
