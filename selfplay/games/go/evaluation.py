"""Ask a network about one position."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import from_vertex, to_vertex
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import Backend, checked
from goleague.selfplay.networks.live_modules import TorchModule, takes_modules
from goleague.selfplay.networks.loader import Loader, UserFunction
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.network import Network
from goleague.selfplay.networks.trained_rules import trained_rules


@dataclass(frozen=True)
class Evaluation:
    """A network's outputs for one position, without search, for the player to move."""

    to_play: str
    """This is `B` or `W`."""
    policy: dict[str, float]
    """Each legal move, as a GTP vertex or `pass`, has its probability."""
    win: float
    lead: float | None
    """The lead is in points. It is None unless the network predicts the score."""
    ownership: dict[str, float] | None
    """Each GTP vertex has a number from -1 (the opponent's) to 1 (the mover's), if predicted."""


@takes_modules
def evaluate(
    network: str | os.PathLike[str] | TorchModule,
    moves: str | Sequence[str] = (),
    *,
    size: int | None = None,
    komi: float | None = None,
    ko: str | None = None,
    suicide: bool | None = None,
    loader: UserFunction | None = None,
    encoding: UserFunction | None = None,
    heads: str | None = None,
) -> Evaluation:
    """Evaluate the position after `moves` ("E5 C3 pass"), in float32 and with no symmetry."""
    try:
        model = load_network(Path(network), Loader.of(loader, encoding, heads))
        size = (model.board_size or MAX_SIZE) if size is None else size
        trained = trained_rules(Path(network))
        state = GoState(Go.with_rules(trained, size=size, komi=komi, ko=ko, suicide=suicide))
        vertices = moves.replace(",", " ").split() if isinstance(moves, str) else moves
        for number, vertex in enumerate(vertices, start=1):
            try:
                state.play(from_vertex(vertex, size))
            except ValueError as error:
                raise LeagueError(
                    f"Move {number}: {error}. Give the moves in order from Black's first, as in "
                    '"E5 C3 pass".'
                ) from error
        return evaluate_state(model, state)
    except PlayerError as error:
        raise LeagueError(f"{network}: {error.message}", error.hint) from error


def evaluate_state(network: Network, state: GoState) -> Evaluation:
    """Evaluate the current position of a game with a network that is already loaded."""
    size, game = state.rules.size, Go(**asdict(state.rules))
    network.require_game(game)
    backend = Backend(network, torch.device("cpu"))
    prediction = backend.predict(backend.encode(np.array([state.position]), np.zeros(1, np.uint8)))
    outputs = checked(prediction, game)
    legal = state.legal_moves()
    policy = torch.from_numpy(outputs.policy[0, legal]).softmax(0).tolist()
    owners = [] if prediction.ownership is None else prediction.ownership[0].tolist()
    no_result = 0.0 if prediction.no_result is None else float(prediction.no_result[0])
    return Evaluation(
        to_play=".BW"[state.to_play],
        policy={to_vertex(int(move), size): p for move, p in zip(legal, policy, strict=True)},
        win=(1 + float(outputs.value[0]) - no_result) / 2,
        lead=None if prediction.lead is None else float(outputs.lead[0]),
        ownership={to_vertex(move, size): owner for move, owner in enumerate(owners)} or None,
    )
