"""Write a large league without playing it. Results are random, and openings shift with training."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from goleague.league.store.schema import MOVE, NOTE, PLAYED
from goleague.league.store.writer import write_league
from goleague.ratings.units import ELO
from goleague.selfplay.core.game_record import Array

_ELO_GAIN, _ELO_NOISE = 3000, 30
_GAPS = (1, 2, 4, 8, 16)
_FILLED = 0.7  # A game ends when this share of the board is filled.
_BATCH = 5000


def synthetic_league(folder: Path, checkpoints: int, games: int, size: int) -> None:
    """Every game has its moves and their evaluations, so the file is as large as a real one."""
    rng, progress = np.random.default_rng(0), np.linspace(0, 1, checkpoints)
    elos = _ELO_GAIN * -np.expm1(-3 * progress) + rng.normal(0, _ELO_NOISE, checkpoints)
    early, late = rng.normal(0, 2, (2, size**2))
    logits = early + np.outer(progress, late - early)
    with write_league(folder) as league:
        ids = np.array(league.save_players([_player(index) for index in range(checkpoints)]))
        league.save_settings({"size": size})
        for first in range(0, games, _BATCH):
            count = min(_BATCH, games - first)
            lower = rng.integers(checkpoints - 1, size=count)
            upper = np.minimum(lower + rng.choice(_GAPS, count), checkpoints - 1)
            black, white = rng.permuted([lower, upper], axis=0)
            black_wins = rng.random(count) < expit((elos[black] - elos[white]) / ELO)
            rows = _games(rng, size, logits[black], black_wins)
            pairings = zip(rows, ids[black].tolist(), ids[white].tolist(), strict=True)
            league.add_rows([row | {"black": b, "white": w} for row, b, w in pairings])


def _player(index: int) -> dict[str, Any]:
    steps = 1000 * index
    identity = json.dumps({"kind": "network", "weights": str(index), "search": {"visits": 32.0}})
    training = {"run": "", "steps": steps, "training_games": 5 * steps, "hours": index / 2}
    return {"name": f"step-{steps:07}", "identity": identity, "role": "checkpoint"} | training


def _games(
    rng: np.random.Generator, size: int, logits: Array, black_wins: Array
) -> Iterator[dict[str, Any]]:
    """No point is played twice, so any game can be replayed."""
    length = int(_FILLED * size**2)
    moves = np.argsort(-logits - rng.gumbel(size=logits.shape))[:, :length].astype(MOVE)
    drift = np.where(black_wins, 3, -3)[:, None] / length
    for_black = np.cumsum(rng.normal(drift, 2 / length**0.5, moves.shape), axis=1)
    notes = np.zeros(moves.shape, NOTE)
    notes["lead"] = for_black * (-1) ** np.arange(length)
    notes["win"], notes["prior"], notes["visits"] = expit(notes["lead"]), 0.3, 32
    rules = {"source": PLAYED, "size": size, "komi": 7.5, "ko": "positional", "suicide": False}
    now = datetime.now(UTC).isoformat(timespec="seconds")
    for line, its_notes, won in zip(moves, notes, black_wins, strict=True):
        yield {
            **rules,
            "ending": "resignation",
            "finished_at": now,
            "winner": "B" if won else "W",
            "fingerprint": hash(tuple(line.tolist())),
            "move_count": length,
            "moves": line.tobytes(),
            "notes": its_notes.tobytes(),
        }
