"""An evaluator that mixes a network with learnt rollouts, as AlphaGo did (Silver et al., 2016)."""

import numpy as np

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array, blank
from goleague.selfplay.games.go.classical.rollouts import (
    ROLLOUT,
    factors_of,
    roll_out,
    write_logits,
)
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.players.specs import Mix


class MixedEvaluator:
    """Mixes a network's outputs with learnt rollouts, or uses the rollouts alone.

    It plays the rollouts in `encode`, which appends their results to the network's inputs.
    """

    def __init__(self, mix: Mix, backend: Backend | None) -> None:
        self._mix, self._factors, self._state = mix, factors_of(mix.patterns), blank(ROLLOUT)
        self._backend = backend
        # A first rollout compiles the kernels, so that no timed move pays for that.
        self._roll_out(np.array([GoState(Rules(5, 0.5)).position]), np.zeros(1, np.uint8))

    def encode(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        inputs = self._backend.encode(positions, symmetry) if self._backend else ()
        return (*inputs, *self._roll_out(positions, symmetry))

    def _roll_out(self, positions: Array, symmetry: Array) -> tuple[Array, Array]:
        images = symmetries(int(positions["board"]["width"][0]))[symmetry]
        logits, leads = np.empty(images.shape, np.float32), np.zeros(len(images), np.float32)
        if self._mix.priors != "network":
            is_flat = self._mix.priors == "equal"
            write_logits(self._state, self._factors, positions, images, is_flat, logits)
        if self._mix.rollouts:
            roll_out(self._state, self._factors, positions, symmetry, leads)
        return logits, leads

    def __call__(self, inputs: tuple[Array, ...], game: Game) -> tuple[Array, ...]:
        logits, leads = inputs[-2:]
        if not self._backend:
            return logits, np.sign(leads), leads, np.zeros_like(leads)
        outputs, share = self._backend(inputs[:-2], game), np.float32(self._mix.rollouts)
        return (
            outputs.policy if self._mix.priors == "network" else logits,
            (1 - share) * outputs.value + share * np.sign(leads),
            (1 - share) * outputs.lead + share * leads,
            (1 - share) * outputs.draw,
        )
