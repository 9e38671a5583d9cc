"""Everything that decides how a network is trained, and the named sets of such choices."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.validation import OneOf, Range, check, validated
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.search.params import SearchParams

OPTIMISERS = ("sgd", "muon")
OBJECTIVES = ("both", "policy", "reinforce", "value")


@validated(kw_only=True)
class Recipe:
    """The network, the games that it learns from, and how it learns. Runs store its fields."""

    design: Architecture
    search: SearchParams | None
    """The search of self-play. With None, the games come from a league."""
    objective: Annotated[str, OneOf(OBJECTIVES)] = "both"
    """Which heads learn. `reinforce` is the policy gradient, with the value as its baseline."""
    generation: Annotated[int, Range(1, 100_000)] = 64
    """The number of games from one checkpoint to the next."""
    gate: Annotated[float, Range(0, 1)] = 0.0
    """The score against the best so far that lets a checkpoint play. With 0 the latest plays."""
    gate_games: Annotated[int, Range(2, 100_000)] = 40
    false_resignations: Annotated[float, Range(0, 0.5)] = 0.0
    """The share of resignations that may be wrong. With 0 every game is played out."""

    window: Annotated[int, Range(1, 10_000_000)] = 4096
    """The most games that the replay buffer holds."""
    recency: Annotated[float, Range(0.01, 1)] = 1.0
    """The largest share of all games so far that it holds, which drops the first ones early."""
    reuse: Annotated[float, Range(0.01, 100)] = 4.0
    """How often a position is learnt, on average."""
    augment: bool = True
    """Whether each example is seen through a random symmetry of the board."""
    draws: bool = True
    """Whether the value target of a draw is 0. Otherwise it has none."""
    bootstrap: Annotated[float, Range(0, 1)] = 0.0
    """How far each move's search pulls the value target from the result: 1 − λ of TD(λ)."""

    optimiser: Annotated[str, OneOf(OPTIMISERS)] = "sgd"
    batch: Annotated[int, Range(2, 65_536)] = 128
    learning_rate: Annotated[float, Range(1e-8, 1e4)] = 0.02
    weight_decay: Annotated[float, Range(0, 1)] = 2e-4
    """Under SGD this is the gradient of c‖θ‖², so it is twice the paper's c."""
    average: Annotated[int, Range(1, 1_000_000)] = 1
    """Checkpoints are a moving average of the weights over this many steps."""

    def __post_init__(self) -> None:
        if self.window < self.generation:
            raise LeagueError(
                f"window ({self.window:,}) must hold a generation ({self.generation:,} games)."
            )
        if self.objective != "both" and not self.design.architecture.startswith("sep"):
            raise LeagueError("architecture must be sep-conv or sep-res: the heads learn apart.")
        if self.objective == "reinforce" and (not self.search or self.search.budget != "1 visit"):
            raise LeagueError("visits must be 1: the policy gradient needs the policy's own moves.")
        fewest = 2 if self.objective in ("both", "policy") else 1
        if self.search and (
            self.search.seconds or self.search.has_clock or (self.search.visits or 0) < fewest
        ):
            raise LeagueError(
                f"visits must be {fewest} or more, and seconds unset: the search gives the targets."
            )
        if self.search and self.search.resign:
            raise LeagueError("resign is tuned during training. Set false_resignations instead.")

    def adapted_to(self, game: Game) -> "Recipe":
        """Use the game's own inputs if it lacks these, and drop any targets that it lacks."""
        inputs, encoders = self.design.inputs, game.encoders()
        inputs = game.training_inputs().get(inputs, inputs)
        inputs = inputs if inputs in encoders else next(iter(encoders))
        auxiliary = self.design.auxiliary and _has_auxiliary_targets(game)
        return replace(self, design=replace(self.design, inputs=inputs, auxiliary=auxiliary))

    def require_fit_for(self, game: Game) -> None:
        check("inputs", self.design.inputs, Annotated[str, OneOf(list(game.encoders()))])
        if self.design.auxiliary and not _has_auxiliary_targets(game):
            raise LeagueError(
                "auxiliary trains the network to predict material, or who will own each square, "
                f"and {game.name} has neither. Leave it out."
            )


def _has_auxiliary_targets(game: Game) -> bool:
    start = game.new_state()
    return start.ownership() is not None or game.material(np.array([start.position])) is not None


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
