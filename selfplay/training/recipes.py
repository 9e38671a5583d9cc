"""Everything that decides how a network is trained, and the named sets of such choices."""

from dataclasses import dataclass, replace

from goleague.selfplay.core.checks import require_choice, require_range
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.search.params import SearchParams

OPTIMISERS = ("sgd", "muon")
OBJECTIVES = ("both", "policy", "reinforce", "value")

_RANGES = {
    "generation": (1, 100_000),
    "window": (1, 10_000_000),
    "recency": (0.01, 1),
    "reuse": (0.01, 100),
    "bootstrap": (0, 1),
    "batch": (2, 65_536),
    "learning_rate": (1e-8, 1e4),
    "weight_decay": (0, 1),
    "average": (1, 1_000_000),
    "gate": (0, 1),
    "gate_games": (2, 100_000),
    "false_resignations": (0, 0.5),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    design: Architecture
    search: SearchParams | None
    """That of self-play. With none, the games are a teacher's."""
    objective: str = "both"
    """Which heads learn. `reinforce` is the policy by its gradient, with the value as baseline."""
    generation: int = 64
    """The games from one checkpoint to the next."""
    gate: float = 0.0
    """The score against the best so far that lets a checkpoint play. With 0 the latest does."""
    gate_games: int = 40
    false_resignations: float = 0.0
    """The share to tune the resignation threshold for. With 0 every game is played out."""

    window: int = 4096
    """The most games to learn from at once,"""
    recency: float = 1.0
    """and the most as a share of all so far, which clears out the first ones early."""
    reuse: float = 4.0
    """How often a position is learnt, on average."""
    augment: bool = True
    draws: bool = True
    """Whether a draw teaches the value 0, or no value at all."""
    bootstrap: float = 0.0
    """How far each move's search pulls the value target from the result: 1 − λ of TD(λ)."""

    optimiser: str = "sgd"
    batch: int = 128
    learning_rate: float = 0.02
    weight_decay: float = 2e-4
    """Under SGD this is the gradient of c‖θ‖², so twice the paper's c."""
    average: int = 1
    """Checkpoints are a moving average of the weights over so many steps."""

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            require_range(name, getattr(self, name), low, high)
        require_choice("optimiser", self.optimiser, OPTIMISERS)
        if self.window < self.generation:
            raise LeagueError(
                f"window ({self.window:,}) must hold a generation ({self.generation:,} games)."
            )
        require_choice("objective", self.objective, OBJECTIVES)
        if self.objective != "both" and not self.design.architecture.startswith("sep"):
            raise LeagueError("architecture must be sep-conv or sep-res: the heads learn apart.")
        if self.objective == "reinforce" and (not self.search or self.search.budget != "1 visit"):
            raise LeagueError("visits must be 1: the policy gradient needs the policy's own moves.")
        fewest = 2 if self.objective in ("both", "policy") else 1
        if self.search and (self.search.seconds or (self.search.visits or 0) < fewest):
            raise LeagueError(
                f"visits must be {fewest} or more, and seconds unset: a search is the lesson."
            )
        if self.search and self.search.resign:
            raise LeagueError("resign is tuned during training. Set false_resignations instead.")


_PAPERS_SEARCH = SearchParams(
    visits=128, cpuct=1.25, focus=0, score=0, noise=0.25, trust=0, temperature=1, resign=0
)
_ALPHAZERO = Recipe(
    design=Architecture(4, 32), search=_PAPERS_SEARCH, window=1280, augment=False, reuse=2
)
_FAST = Recipe(
    design=Architecture(4, 32, inputs="katago", pooling=True, auxiliary=True),
    search=SearchParams(
        visits=16,
        gumbel=8,
        focus=0,
        temperature=1,
        final_temperature=0.5,
        resign=0,
        quick=0.5,
        settled=0.05,
    ),
    recency=0.3,
    bootstrap=0.05,
    optimiser="muon",
    learning_rate=3e-3,
    weight_decay=0.05,
    average=100,
)

_SUPERVISED = replace(
    _FAST, search=None, generation=512, window=16_384, recency=1, reuse=1, bootstrap=0
)
_ALPHAGO = replace(_SUPERVISED, design=Architecture(3, 32, "sep-conv", "alphago", pooling=True))
_SAMPLING = SearchParams(visits=1, score=0, temperature=1, final_temperature=1, resign=0)

RECIPES = {
    "fast": _FAST,
    "alphago-zero": replace(
        _ALPHAZERO,
        generation=128,
        gate=0.55,
        false_resignations=0.05,
        augment=True,
        reuse=4,
        draws=False,
    ),
    "alphazero": _ALPHAZERO,
    "supervised": _SUPERVISED,
    "alphago-policy": replace(_ALPHAGO, objective="policy"),
    "alphago-reinforce": replace(
        _ALPHAGO,
        objective="reinforce",
        search=_SAMPLING,
        generation=256,
        window=256,
        batch=512,
        learning_rate=3e-3,
        bootstrap=0.1,
        weight_decay=0,
        average=1,
    ),
    "alphago-value": replace(
        _ALPHAGO, objective="value", search=_SAMPLING, generation=4096, window=1_000_000, reuse=8
    ),
}
