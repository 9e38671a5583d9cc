"""An evaluator that mixes a network with learnt rollouts, as AlphaGo did (Silver et al., 2016)."""

import numpy as np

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


class Mixer:
    """Its own work is done as it encodes, and travels behind the network's inputs."""

    def __init__(self, mix: Mix, runner: Backend | None) -> None:
        self._mix, self._factors, self._state = mix, factors_of(mix.patterns), blank(ROLLOUT)
        self._runner = runner if mix.needs_network else None
        self.arithmetic = self._runner.arithmetic if self._runner else None
        self.nbytes = self._runner.nbytes if self._runner else 0
        # Compiles now, and not on a move's clock.
        self._own_work(np.array([GoState(Rules(5, 0.5)).position]), np.zeros(1, np.uint8))

    def encode(self, positions: Array, symmetry: Array) -> tuple[Array, ...]:
        inputs = self._runner.encode(positions, symmetry) if self._runner else ()
        return (*inputs, *self._own_work(positions, symmetry))

    def _own_work(self, positions: Array, symmetry: Array) -> tuple[Array, Array]:
        images = symmetries(int(positions["board"]["width"][0]))[symmetry]
        logits, leads = np.empty(images.shape, np.float32), np.zeros(len(images), np.float32)
        if self._mix.priors != "network":
            is_flat = self._mix.priors == "equal"
            write_logits(self._state, self._factors, positions, images, is_flat, logits)
        if self._mix.rollouts:
            roll_out(self._state, self._factors, positions, symmetry, leads)
        return logits, leads

    def __call__(self, inputs: tuple[Array, ...], size: int) -> tuple[Array, Array, Array]:
        logits, leads = inputs[-2:]
        if not self._runner:
            return logits, np.sign(leads), leads
        opinion, share = self._runner(inputs[:-2], size), np.float32(self._mix.rollouts)
        return (
            opinion.policy if self._mix.priors == "network" else logits,
            (1 - share) * opinion.value + share * np.sign(leads),
            (1 - share) * opinion.lead + share * leads,
        )
