"""A network, its losses and its optimiser."""

import copy
import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.devices import training_layout
from goleague.selfplay.networks.layers import TowerBlock, ValueOutputs, lead_unit
from goleague.selfplay.networks.network import LOWEST_LOGIT, Prediction
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.training.examples import TrainingBatch
from goleague.selfplay.training.muon import Muon
from goleague.selfplay.training.recipes import Recipe

_LOSS_WEIGHTS = {"policy": 1.0, "value": 1.0, "lead": 0.5, "ownership": 2.0, "draw": 1.0}
_WARM_UP_STEPS = 20
_ACTOR_RATE_SHARE = 0.1  # The policy gradient is mostly noise, but its baseline must learn fast.
_LOSS_LIMIT = 10  # The limit of any loss, as a multiple of the loss of a uniform policy.


class Diverged(Exception):
    """Training has diverged. The message gives the evidence."""


class Learner:
    """Trains a network a batch at a time, and keeps a moving average of its weights."""

    def __init__(
        self,
        recipe: Recipe,
        game: Game,
        device: torch.device,
        seed: int,
        start: ResNet | None = None,
    ) -> None:
        self._recipe, self._device, self._game = recipe, device, game
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            network = ResNet(game, recipe.design)
        if start:
            network.load_state_dict(start.state_dict())
        self._layout = training_layout(device)
        self._network = network.to(device, memory_format=self._layout)  # type: ignore[call-overload]
        self.averaged: ResNet = copy.deepcopy(self._network).eval()
        """The network that checkpoints hold."""
        self._optimisers = _optimisers_with_shares(self._network, recipe)
        self.steps = 0

    def step(self, batch: TrainingBatch, rate_share: float) -> dict[str, float]:
        """Learn at this share of the recipe's rate, and return the losses. Raises Diverged."""
        losses = self._losses(batch)
        values = dict(zip(losses, torch.stack([*losses.values()]).tolist(), strict=True))
        limit = _LOSS_LIMIT * math.log(self._game.policy_size)
        for name, value in values.items():
            if not value < limit:
                raise Diverged(f"its {name} loss is {value:.3g}")
        torch.stack([_LOSS_WEIGHTS[name] * loss for name, loss in losses.items()]).sum().backward()
        self.steps += 1
        rate = self._recipe.learning_rate * rate_share * min(1, self.steps / _WARM_UP_STEPS)
        for optimiser, share in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * share
            optimiser.step()
            optimiser.zero_grad()
        self._update_average()
        return values

    @torch.inference_mode()
    def test(self, batch: TrainingBatch) -> tuple[Array, Array]:
        """Return for each position whether the top move is right, and the value's squared error."""
        prediction = self.averaged.heads(*map(self._tensor, batch.inputs))
        moves = self._logits_of_moves(prediction.policy, batch).argmax(1).cpu().numpy()
        hits = moves == np.nan_to_num(batch.policy).argmax(1)
        return hits, (prediction.value.cpu().numpy() - batch.value) ** 2

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "network": self._network.state_dict(),
            "averaged": self.averaged.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser, _ in self._optimisers],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.steps = state["steps"]
        self._network.load_state_dict(state["network"])
        self.averaged.load_state_dict(state["averaged"])
        for (optimiser, _), saved in zip(self._optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)

    def _losses(self, batch: TrainingBatch) -> dict[str, Tensor]:
        """A tower that is not to learn does not run, since that would move its batch norms."""
        network, inputs = self._network, list(map(self._tensor, batch.inputs))
        policy, objective = self._tensor(batch.policy), self._recipe.objective
        if objective == "value":
            return self._value_losses(network.value(network.tower(-1, *inputs)), batch)
        if objective == "policy":
            logits = self._logits_of_moves(network.policy(network.tower(0, *inputs)), batch)
            return {"policy": functional.cross_entropy(logits, policy.nan_to_num())}
        prediction = network.heads(*inputs)
        logits = self._logits_of_moves(prediction.policy, batch)
        if objective == "reinforce":
            advantages = self._tensor(batch.value) - prediction.value.detach()
            loss = _reinforce(logits, policy, advantages)
        else:
            loss = functional.cross_entropy(logits, policy.nan_to_num())
        return {"policy": loss} | self._value_losses(prediction, batch)

    def _logits_of_moves(self, output: Tensor, batch: TrainingBatch) -> Tensor:
        """Keep only the legal moves where the batch names them, as AlphaZero does in chess."""
        if batch.policy_indices is None:
            return output
        indices = torch.from_numpy(batch.policy_indices).to(self._device)
        terms = self._network.policy_terms
        legal: Tensor = terms(output, indices) if terms else output.gather(1, indices)
        return legal.masked_fill(self._tensor(batch.policy).isnan(), LOWEST_LOGIT)

    def _value_losses(
        self, prediction: Prediction | ValueOutputs, batch: TrainingBatch
    ) -> dict[str, Tensor]:
        losses = {"value": _squared_error(prediction.value, self._tensor(batch.value))}
        if prediction.draw is not None and batch.draw is not None:
            losses["draw"] = _squared_error(prediction.draw, self._tensor(batch.draw))
        if prediction.lead is not None:
            lead, unit = self._tensor(batch.lead), lead_unit(self._game)
            errors = _errors(prediction.lead, lead) / unit
            losses["lead"] = functional.huber_loss(errors, torch.zeros_like(errors), delta=0.5)
        if prediction.ownership is not None:
            ownership = self._tensor(batch.ownership)
            losses["ownership"] = _squared_error(prediction.ownership, ownership)
        return losses

    def _tensor(self, array: Array) -> Tensor:
        """A convolution passes its input's layout on, so planes must have the network's."""
        layout = self._layout if array.ndim == 4 else torch.contiguous_format
        tensor = torch.from_numpy(array.astype(np.float32))
        return tensor.contiguous(memory_format=layout).to(self._device)

    @torch.no_grad()
    def _update_average(self) -> None:
        """Average over at most a tenth of the steps so far, since a new network changes fast."""
        share = 1 / min(self._recipe.average, 1 + self.steps / 10)
        pairs = zip(_tensors(self.averaged), _tensors(self._network), strict=True)
        for average, latest in pairs:
            average.lerp_(latest, share)


def _tensors(network: nn.Module) -> list[Tensor]:
    return [x for x in (*network.parameters(), *network.buffers()) if x.is_floating_point()]


def _reinforce(logits: Tensor, moves: Tensor, advantages: Tensor) -> Tensor:
    """Return the REINFORCE loss (Williams, 1992). An advantage is the result less its forecast.

    `moves` has the chance with which the played move was drawn, and NaN for illegal ones. A move
    counts less as it falls below that chance, or a loser's logit would be pushed down without end.
    """
    chances, played = moves.nan_to_num().max(1)
    logits = logits.masked_fill(moves.isnan(), -math.inf)
    surprise = functional.cross_entropy(logits, played, reduction="none")
    importance = (torch.exp(-surprise.detach()) / chances).clamp(max=1)
    return (importance * advantages.nan_to_num() * surprise).mean()


def _errors(prediction: Tensor, target: Tensor) -> Tensor:
    """Return the differences, which are 0 where the target is unknown."""
    return torch.where(target.isnan(), 0, prediction - target)


def _squared_error(prediction: Tensor, target: Tensor) -> Tensor:
    return _errors(prediction, target).square().mean()


def _optimisers_with_shares(network: ResNet, recipe: Recipe) -> list[tuple[Optimizer, float]]:
    """Return each optimiser with its share of the learning rate."""
    parts: dict[nn.Module, float] = {network: 1}
    if recipe.objective == "reinforce":
        actor = nn.ModuleList([network.trunk[0], network.policy])
        critic = nn.ModuleList([network.trunk[1], network.value])
        parts = {actor: _ACTOR_RATE_SHARE, critic: 1}
    return [(one, share) for part, share in parts.items() for one in _optimisers(part, recipe)]


def _optimisers(network: nn.Module, recipe: Recipe) -> list[Optimizer]:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimiser == "sgd":
        return [torch.optim.SGD(network.parameters(), rate, momentum=0.9, weight_decay=decay)]
    blocks = [module for module in network.modules() if isinstance(module, TowerBlock)]
    hidden = [unit.conv.weight for block in blocks for unit in (block.first, block.second)]
    rest = [x for x in network.parameters() if all(x is not weights for weights in hidden)]
    adam = torch.optim.AdamW(rest, rate, betas=(0.9, 0.99), weight_decay=decay, foreach=True)
    return [adam, Muon(hidden, rate, decay)] if hidden else [adam]
