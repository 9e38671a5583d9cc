"""Ask a network about one position."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game
from goleague.selfplay.core.state import State
from goleague.selfplay.networks.inference import Backend, checked
from goleague.selfplay.networks.live_modules import TorchModule, takes_modules
from goleague.selfplay.networks.loader import Loader, UserFunction
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.network import Network
from goleague.selfplay.networks.trained_rules import game_of_move, game_of_notation, trained_rules


@dataclass(frozen=True)
class Evaluation:
    """A network's outputs for one position, without search, for the player to move."""

    to_play: str
    """This is `B` or `W`."""
    policy: dict[str, float]
    """Each legal move has its probability. It is written as in GTP, UCI or USI."""
    win: float
    """This is the chance of a win. A network that predicts no draws counts one as half a win."""
    lead: float | None
    """The lead is in points. It is None unless the network predicts the score."""
    ownership: dict[str, float] | None
    """Each GTP vertex has a number from -1 (the opponent's) to 1 (the mover's), if predicted."""
    draw: float | None = None
    """This is the chance of a draw: 0 if the network does not predict it, and None in Go."""


@takes_modules
def evaluate(
    network: str | os.PathLike[str] | TorchModule,
    moves: str | Sequence[str] = (),
    *,
    fen: str | None = None,
    sfen: str | None = None,
    game: str | None = None,
    size: int | None = None,
    komi: float | None = None,
    ko: str | None = None,
    suicide: bool | None = None,
    loader: UserFunction | None = None,
    encoding: UserFunction | None = None,
    heads: str | None = None,
) -> Evaluation:
    """Evaluate the position after `moves`, in float32 and with no symmetry.

    The moves are such as "E5 C3 pass", "e2e4 e7e5" or "7g7f 3c3d". They follow the `fen` of chess
    or the `sfen` of shogi, if one is given.
    """
    path, rules = Path(network), {"komi": komi, "ko": ko, "suicide": suicide}
    if fen is not None and sfen is not None:
        raise LeagueError("Give either --fen, for chess, or --sfen, for shogi.")
    notation, start = ("FEN", fen) if sfen is None else ("SFEN", sfen)
    texts = moves.replace(",", " ").split() if isinstance(moves, str) else moves
    of_start = None if start is None else game_of_notation(notation)
    likely = game or of_start or next(map(game_of_move, texts), None) or DEFAULT_GAME
    try:
        model = load_network(path, Loader.of(loader, encoding, heads), likely)
        if game not in (None, model.game_name):
            model.require_game(load_game(likely).with_rules())
        size = model.board_size if size is None else size
        played = load_game(model.game_name).with_rules(trained_rules(path), size=size, **rules)
        if start is not None and played.start_notation not in (None, notation):
            raise PlayerError(
                f"it plays {played.name}, and --{notation.lower()} is for {of_start}.",
                f"Give the position with --{str(played.start_notation).lower()}.",
            )
        return evaluate_state(model, played, _after(played, _start(played, notation, start), texts))
    except PlayerError as error:
        raise LeagueError(f"{network}: {error.message}", error.hint) from error


def evaluate_state(network: Network, game: Game, state: State) -> Evaluation:
    """Evaluate the current position of a game with a network that is already loaded."""
    network.require_game(game)
    positions, backend = np.array([state.position]), Backend(network, torch.device("cpu"))
    legal = game.legal_moves(positions)
    if not (moves := legal.moves[legal.is_move].tolist()):
        raise LeagueError(
            f"The game has ended by {game.ending(state.position)}, so there is no move to weigh.",
            "Give an earlier position.",
        )
    prediction = backend.predict(backend.encode(positions, np.zeros(1, np.uint8)))
    outputs = checked(prediction, game)
    policy = torch.from_numpy(outputs.policy[0, legal.indices[legal.is_move]]).softmax(0).tolist()
    owners = [] if prediction.ownership is None else prediction.ownership[0].tolist()
    no_result = 0.0 if prediction.no_result is None else float(prediction.no_result[0])
    return Evaluation(
        to_play=".BW"[state.to_play],
        policy=dict(zip(map(game.format_move, moves), policy, strict=True)),
        win=max(0.0, (1 + float(outputs.value[0] - outputs.draw[0]) - no_result) / 2),
        lead=float(outputs.lead[0]) if game.has_margin and prediction.lead is not None else None,
        ownership={game.format_move(point): it for point, it in enumerate(owners)} or None,
        draw=float(outputs.draw[0]) if game.has_draws else None,
    )


def _start(game: Game, notation: str, text: str | None) -> State:
    try:
        return game.state_at(None if text is None else game.normal_start(text))
    except ValueError as error:
        raise LeagueError(
            f"The position {str(text)[:100]!r} cannot be used: {error}.",
            f"Mend --{notation.lower()}, or leave it out.",
        ) from error


def _after(game: Game, state: State, texts: Sequence[str]) -> State:
    for number, text in enumerate(texts, start=1):
        try:
            state.play(game.read_move(state, text))
        except ValueError as error:
            legal = list(map(game.format_move, state.legal_moves().tolist()))
            promotions = [it for it in legal if it[:-1] == text and not it[-1].isdigit()]
            legal = promotions[-1:] or legal
            colour = "Black" if state.to_play == BLACK else "White"
            choice = f"may play {legal[0]}, for example" if legal else "has no move"
            raise LeagueError(
                f"Move {number}: {error}. Give both sides' moves in order. Here {colour} {choice}."
            ) from error
    return state
