"""How many games one worker should have in play."""

from dataclasses import dataclass, replace

from goleague.selfplay.core.game import Game

_TREE_BYTES = 512 << 20  # For all of a worker's trees, if every search filled its own.
_NODE_BYTES, _BYTES_PER_LEGAL_MOVE = 60, 6
_DEVICE_GAMES = 4096


@dataclass(frozen=True)
class Capacity:
    """The size of one arena: its games in play, its batches of leaves, and its largest search."""

    games: int
    batch: int
    visits: int
    batches_in_flight: int = 1
    """With 2 or more, a thread runs one batch while the CPU gathers the next."""
    keeps_policies: bool = False
    """Whether results carry the policy target of each search, which training needs."""
    on_cpu: "Capacity | None" = None
    """A smaller one for the games whose trees are not on the GPU. Any more of those wait."""
    encoder_threads: int = 256
    """The GPU threads for an encoder that needs a workspace, which may be megabytes each."""
    device_bytes: int | None = None
    """The most of a CUDA device's memory that the worker may take, beside networks' weights."""


def plan_capacity(
    game: Game,
    visits: int,
    on_gpu: bool,
    device_bytes: int | None = None,
    keeps_policies: bool = False,
) -> Capacity:
    """Size an arena. `device_bytes` is this worker's share of a CUDA device's memory.

    A few thousand squares a batch keep a CPU busy, and more would only delay the first results.
    """
    if on_gpu:
        batch, queued, in_flight, memory = 512, 4, 2, 4 * _TREE_BYTES
    else:
        batch, queued, in_flight, memory = max(8, min(64, 2600 // game.size**2)), 8, 1, _TREE_BYTES
    bytes_per_game = 2 * visits * (_BYTES_PER_LEGAL_MOVE * game.max_legal + _NODE_BYTES)
    games = max(2, min(batch * queued, memory // bytes_per_game))
    capacity = Capacity(games, min(batch, games), visits, in_flight, keeps_policies)
    return capacity if device_bytes is None else _fit_to_device(capacity, game, device_bytes)


def _fit_to_device(on_cpu: Capacity, game: Game, device_bytes: int) -> Capacity:
    """Give at most a third to the games and a sixth to the encoders. The rest runs the networks."""
    from goleague.selfplay.search import device_layout  # It imports Numba, which is slow.

    policies = game.max_moves if on_cpu.keeps_policies else 0
    affordable = device_bytes // 3 // device_layout.slot_bytes(game, on_cpu.visits, policies)
    games = max(2, min(_DEVICE_GAMES, affordable))
    batch = min(games, 2048 if game.size <= 9 else 1024 if game.size <= 13 else 512)
    threads = device_bytes // 6 // max(1, device_layout.workspace_bytes(game))
    return replace(
        on_cpu,
        device_bytes=device_bytes,
        games=games,
        batch=batch,
        batches_in_flight=max(2, -(-games // batch)),
        on_cpu=on_cpu,
        encoder_threads=max(1, min(games, threads)),
    )
