"""Play a few moves of a few games on the device and on the CPU, and compare all that they record.

Run as `python -m` with a device's name, it says what went wrong and exits with status 1.
"""

import os
import signal
import sys
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.jit import Array, Record, blank
from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
from goleague.selfplay.games.go.features.katago import KataGoEncoder
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.networks.network import Encoder, Network, Prediction
from goleague.selfplay.search.buffers import (
    FIRST_NETWORK,
    GAME_SLOT,
    OVER,
    RANDOM,
    SearchBuffers,
    new_side,
)
from goleague.selfplay.search.capacity import Capacity
from goleague.selfplay.search.gpu.cuda_slots import CudaSlots
from goleague.selfplay.search.inference_stats import InferenceStats
from goleague.selfplay.search.params import SearchParams
from goleague.selfplay.search.slots import CpuSlots, Slots

_VISITS, _MOVES = 10, 4
_ZERO, _KATAGO = FIRST_NETWORK, FIRST_NETWORK + 1
_PUCT, _GUMBEL = SearchParams(_VISITS, noise=0.25), SearchParams(_VISITS, gumbel=4)
_GAMES = [  # The share of the board that random moves have filled, and the two seats.
    (0.1, (_ZERO, _PUCT), (_ZERO, _PUCT)),
    (0.4, (_KATAGO, _PUCT), (_ZERO, _GUMBEL)),
    (0.6, (_KATAGO, _GUMBEL), (_KATAGO, _GUMBEL)),
    (0.9, (RANDOM, SearchParams()), (_KATAGO, _PUCT)),
]
_MOST_STEPS = 8 * _VISITS * _MOVES
_ROUNDING = 1e-3  # A GPU fuses multiplications with additions, and has its own exp and log.
_PRIME = 251
_PATIENCE_SECONDS = 900


class HashNetwork(Network):
    """Outputs that are a hash of every input, and exact on any device and in any batch."""

    def __init__(self, encoder: Encoder, rules: Go, seed: int = 0) -> None:
        super().__init__()
        self.encoder = encoder
        sample = encoder(np.array([GoState(rules).position]), np.zeros(1, np.uint8))
        shape = rules.size**2 + 3, sum(array.size for array in sample)
        self.trunk = nn.Linear(shape[1], shape[0], bias=False, device="meta")
        weights = np.random.default_rng(seed).integers(1, _PRIME, shape).astype(np.float32)
        self.trunk.weight = nn.Parameter(torch.from_numpy(weights))

    def forward(self, planes: Tensor, *features: Tensor) -> Prediction:
        inputs = torch.cat([planes.flatten(1), *((16 * x).round() for x in features)], dim=1)
        hashes = (self.trunk(inputs).long() % _PRIME - _PRIME // 2).float()
        return Prediction(hashes[:, 2:] / 32, hashes[:, 0] / 256, hashes[:, 1] / 16)


def compare(rules: Go, device: torch.device) -> None:
    """Raises LeagueError at the first difference."""
    capacity = Capacity(len(_GAMES), len(_GAMES), _VISITS, keeps_policies=True, ladder_readers=2)
    host = CpuSlots(rules, capacity, _runners(rules, torch.device("cpu")), InferenceStats())
    tables = CudaSlots(rules, capacity, device, _runners(rules, device), InferenceStats())
    games = [_lay_table(rules, host.hall, row) for row in range(len(_GAMES))]
    for expected, found in zip(_play(host, games), _play(tables, games), strict=True):
        for what, values in expected.items():
            if not np.allclose(found[what], values, rtol=0, atol=_ROUNDING, equal_nan=True):
                raise LeagueError(f"its {what} differ from the CPU's in the self-check.")


def _runners(rules: Go, device: torch.device) -> Callable[[int], Backend]:
    encoders: dict[int, Encoder] = {_ZERO: AlphaGoZeroEncoder(), _KATAGO: KataGoEncoder()}
    return {n: Backend(HashNetwork(e, rules), device) for n, e in encoders.items()}.__getitem__


def _lay_table(rules: Go, hall: SearchBuffers, row: int) -> Record:
    (filled, *seats), table, game = _GAMES[row], blank(GAME_SLOT), GoState(rules, seed=row)
    for _ in range(int(filled * rules.size**2)):
        game.play(game.random_move())
    game.position["move_cap"] = game.position["move_count"] + _MOVES
    table["seed"], table["position"] = row, game.position
    for side, (evaluator, search) in enumerate(seats):
        table["seats"][side] = new_side(hall, evaluator, search)
    return table


def _play(tables: Slots, games: list[Record]) -> list[dict[str, Array]]:
    for row, table in zip(tables.free_rows(len(games)), games, strict=True):
        tables.records[row] = table
        tables.open(row)
    for _ in range(_MOST_STEPS):
        tables.step()
    if tables.faults or (tables.waits_for != OVER).any():
        raise LeagueError("the games of its self-check did not end as they should.")
    return [
        {
            "moves": table["position"]["moves"],
            "visit counts": table["notes"]["visits"],
            "values": np.stack([table["notes"][name] for name in ("win", "lead", "prior")]),
            "policies": tables.take_policies(row, table["position"]["move_cap"]),
            "scores": table["margin"],
        }
        for row, table in enumerate(tables.records)
    ]


def main() -> None:
    signal.alarm(_PATIENCE_SECONDS)  # Nothing else can end a kernel that hangs.
    device = torch.device(sys.argv[1])
    try:
        torch.zeros(1, device=device)
    except RuntimeError:
        sys.exit(os.EX_TEMPFAIL)  # The GPU is full, or admits one process at a time.
    try:
        compare(Go(int(sys.argv[2]), 7.5), device)
    except Exception as error:
        sys.exit(str(error) if isinstance(error, LeagueError) else f"{describe(error)}.")


if __name__ == "__main__":
    main()
