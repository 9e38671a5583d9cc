"""Play a few moves of a few games on the device and on the CPU, and compare all that they record.

Run as `python -m` with a device, a game and its rules in JSON, it says what went wrong and
exits with status 1.
"""

import json
import os
import signal
import sys
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.game import Game, load_game
from goleague.selfplay.core.jit import Array, Record
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.network import Network, Prediction
from goleague.selfplay.search.allocation import new_side, new_slot
from goleague.selfplay.search.buffers import FIRST_NETWORK, OVER, RANDOM, SearchBuffers
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.device_layout import device_encoders
from goleague.selfplay.search.gpu.cuda_slots import CudaSlots
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots, Slots

_VISITS, _MOVES = 10, 4
_FIRST, _LAST = FIRST_NETWORK, FIRST_NETWORK + 1  # The first and the last of the game's encoders.
_PUCT, _GUMBEL = SearchParams(_VISITS, noise=0.25), SearchParams(_VISITS, gumbel=4)
_GAMES = [  # The random moves before the search, as a share of the squares, and the two sides.
    (0.1, (_FIRST, _PUCT), (_FIRST, _PUCT)),
    (0.4, (_LAST, _PUCT), (_FIRST, _GUMBEL)),
    (0.6, (_LAST, _GUMBEL), (_LAST, _GUMBEL)),
    (0.9, (RANDOM, SearchParams()), (_LAST, _PUCT)),
]
_MOST_STEPS = 8 * _VISITS * _MOVES
_ROUNDING = 1e-3  # A GPU fuses multiplications with additions, and has its own exp and log.
_PRIME = 251
_MOST_LOGITS = 362  # A wider policy repeats these.
_PATIENCE_SECONDS = 900


class HashNetwork(Network):
    """A network whose outputs are a hash of its inputs, exact on any device and in any batch."""

    def __init__(self, encoder: Encoder, game: Game, seed: int = 0) -> None:
        super().__init__()
        self.encoder, self.game_name = encoder, game.name
        self._policy_size, self._has_draws = game.policy_size, game.has_draws
        shape = (
            min(game.policy_size, _MOST_LOGITS) + 2,
            encoder.planes * game.size**2 + encoder.features,
        )
        self.trunk = nn.Linear(shape[1], shape[0], bias=False, device="meta")
        weights = np.random.default_rng(seed).integers(1, _PRIME, shape).astype(np.float32)
        self.trunk.weight = nn.Parameter(torch.from_numpy(weights))

    def forward(self, planes: Tensor, *features: Tensor) -> Prediction:
        inputs = torch.cat([planes.flatten(1).ceil(), *((16 * x).round() for x in features)], dim=1)
        hashes = (self.trunk(inputs).long() % _PRIME - _PRIME // 2).float()
        logits = hashes[:, 2:].repeat(1, 1 + self._policy_size // _MOST_LOGITS) / 32
        value, lead = hashes[:, 0] / 256, hashes[:, 1] / 16
        draw = hashes[:, 2].abs() / 256 if self._has_draws else None
        return Prediction(logits[:, : self._policy_size], value, lead, draw=draw)


def compare(game: Game, device: torch.device) -> None:
    """Raises LeagueError at the first difference."""
    capacity = Capacity(len(_GAMES), len(_GAMES), _VISITS, keeps_policies=True, encoder_threads=2)
    on_cpu = CpuSlots(game, capacity, _backends(game, torch.device("cpu")), InferenceStats())
    # If a speed-up fails, the slots that play real games will give the warning.
    backends = _backends(game, device)
    on_gpu = CudaSlots(game, capacity, device, backends, InferenceStats(), warn=lambda _: None)
    starts = [_starting_slot(game, on_cpu.buffers, row) for row in range(len(_GAMES))]
    for expected, found in zip(_play(on_cpu, starts), _play(on_gpu, starts), strict=True):
        for what, values in expected.items():
            if not np.allclose(found[what], values, rtol=0, atol=_ROUNDING, equal_nan=True):
                raise LeagueError(f"its {what} differ from the CPU's in the self-check.")


def _backends(game: Game, device: torch.device) -> Callable[[int], Backend]:
    encoders = device_encoders(game)
    networks = {_FIRST: HashNetwork(encoders[0], game), _LAST: HashNetwork(encoders[-1], game)}
    return {number: Backend(network, device) for number, network in networks.items()}.__getitem__


def _starting_slot(game: Game, buffers: SearchBuffers, row: int) -> Record:
    share, *sides = _GAMES[row]
    slot = new_slot(game, seed=row)
    slot["position"] = game.random_state(int(share * game.size**2), seed=row).position
    slot["stop_at_move"] = slot["position"]["move_count"] + _MOVES
    for side, (evaluator, search) in enumerate(sides):
        slot["sides"][side] = new_side(game, buffers, evaluator, search)
    return slot


def _play(slots: Slots, starts: list[Record]) -> list[dict[str, Array]]:
    for row, slot in zip(slots.free_rows(len(starts)), starts, strict=True):
        slots.records[row] = slot
        slots.start(row)
    for _ in range(_MOST_STEPS):
        slots.step()
    if slots.faults or (slots.waits_for != OVER).any():
        raise LeagueError("the games of its self-check did not end as they should.")
    return [
        {
            "moves": slot["position"]["moves"],
            "visit counts": slot["notes"]["visits"],
            "values": np.stack([slot["notes"][name] for name in ("win", "lead", "prior", "draw")]),
            "policies": slots.take_policies(row, slot["stop_at_move"]),
            "scores": slot["margin"],
        }
        for row, slot in enumerate(slots.records)
    ]


def main() -> None:
    signal.alarm(_PATIENCE_SECONDS)  # Nothing else can end a kernel that hangs.
    device = torch.device(sys.argv[1])
    try:
        torch.zeros(1, device=device)
    except RuntimeError:
        sys.exit(os.EX_TEMPFAIL)  # The GPU is full, or admits one process at a time.
    try:
        compare(load_game(sys.argv[2]).with_rules(**json.loads(sys.argv[3])), device)
    except Exception as error:
        sys.exit(str(error) if isinstance(error, LeagueError) else f"{describe(error)}.")


if __name__ == "__main__":
    main()
