"""A researcher's own torch module, behind the Network interface."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.game import DEFAULT_GAME, load_game
from goleague.selfplay.networks import move_order
from goleague.selfplay.networks.head_names import Head, parse_heads
from goleague.selfplay.networks.heads import HeadReader, NamedOutputs, named_outputs
from goleague.selfplay.networks.network import BackendConfig, Forward, Network, Prediction

_SAMPLE_ROWS = 3


class CustomNet(Network):
    """Gives a user's module its inputs, and reads its outputs."""

    is_from_loader = True
    """If so, a number after the policy and the value is the lead."""

    def __init__(
        self,
        module: nn.Module,
        encoder: Encoder,
        game_name: str = DEFAULT_GAME,
        heads: str | None = None,
    ) -> None:
        super().__init__()
        self.game_name, self.trunk, self.encoder = game_name, module, encoder
        self.named_heads = parse_heads(heads) if heads else None
        self.reader: HeadReader | None = None
        """It is known once the module has run."""
        self.eval()
        size = getattr(module, "board_size", None)
        self.board_size = size if isinstance(size, int) else None

    def forward(self, *inputs: Tensor) -> Prediction:
        if len(inputs[0]) == 1:  # Many models call squeeze(), which would drop a batch of one.
            pair = self.forward(*(torch.cat([x, x]) for x in inputs))
            return Prediction._make(None if output is None else output[:1] for output in pair)
        reader, outputs, policy = self._outputs(*inputs)
        logits = torch.where(_are_probabilities(policy), _logits(policy), policy)
        return reader.prediction(outputs, self._in_games_order(logits, reader, inputs))

    def for_tracing(self, inputs: Sequence[Tensor]) -> Forward:
        """Decide once, on these inputs, whether the policy is logits or probabilities."""
        self._move_to(torch.device("cpu"))
        with torch.inference_mode():
            *_, sample = self._outputs(*map(torch.clone, inputs))
            gives_probabilities = bool(_are_probabilities(sample))

        def forward(*inputs: Tensor) -> Prediction:
            reader, outputs, policy = self._outputs(*inputs)
            logits = _logits(policy) if gives_probabilities else policy
            return reader.prediction(outputs, self._in_games_order(logits, reader, inputs))

        return forward

    def for_inference(self, device: torch.device, method: BackendConfig) -> Forward:
        """Use autocast for 16 bits, since a user's code may mix types in any way."""
        dtype, layout, _ = method
        self._move_to(device)

        def forward(planes: Tensor, *rest: Tensor) -> Prediction:
            layout_used = layout if planes.dim() == 4 else torch.contiguous_format
            planes = planes.float().contiguous(memory_format=layout_used)
            if dtype == torch.float32:
                return self.forward(planes, *rest)
            with torch.autocast(device.type, dtype):
                return self.forward(planes, *rest)

        return forward

    def with_heads(self, heads: Sequence[Head]) -> "CustomNet":
        """Return the same module, with its outputs read in another way."""
        other = copy.copy(self)
        other.named_heads, other.reader = tuple(heads), None
        return other

    def fits_its_game(self) -> bool:
        """Return whether the module declares its game's board, or else runs on such planes."""
        game = load_game(self.game_name).with_rules()
        if self.board_size:
            return self.board_size == game.size
        start = game.new_state().position
        inputs = self.encoder(np.array([start] * _SAMPLE_ROWS), np.zeros(_SAMPLE_ROWS, np.uint8))
        self._move_to(torch.device("cpu"))
        try:
            with torch.no_grad():
                self._run(*(torch.from_numpy(x).float().contiguous() for x in inputs))
        except Exception:  # It is the user's code. If no game suits it, its next run will say why.
            return False
        return True

    def _move_to(self, device: torch.device) -> None:
        self.to(device, torch.float32)

    def _outputs(self, *inputs: Tensor) -> tuple[HeadReader, NamedOutputs, Tensor]:
        """Return how to read the outputs, the outputs, and the policy as the module gives it."""
        inputs = inputs[:-1] if self.encoder.has_move_index else inputs
        self.reader = self.reader or self._new_reader(inputs)
        outputs = named_outputs(self._run(*inputs))
        return self.reader, outputs, self.reader.policy(outputs, len(inputs[0]))

    def _new_reader(self, inputs: Sequence[Tensor]) -> HeadReader:
        """The sample has one size, or a model's state might look like a head in some batches."""
        rows = [row % len(inputs[0]) for row in range(_SAMPLE_ROWS)]
        with torch.autocast(inputs[0].device.type, enabled=False):
            sample = self._run(*(x[rows] for x in inputs))
        game = load_game(self.game_name)
        reader = HeadReader.of(sample, len(rows), self.named_heads, game, self.is_from_loader)
        return replace(reader, lacks_pass=False) if self.encoder.has_move_index else reader

    def _in_games_order(
        self, logits: Tensor, reader: HeadReader, inputs: Sequence[Tensor]
    ) -> Tensor:
        if self.encoder.has_move_index:
            return move_order.by_position(logits, inputs[-1])
        table = self.encoder.move_table(reader.policy_shape)
        return move_order.by_table(logits, inputs[0], table) if table else logits

    def _run(self, planes: Tensor, *rest: Tensor) -> Any:
        if self.encoder.has_channels_last:
            planes = planes.movedim(1, -1).contiguous()
        return self.trunk(planes, *rest)


def _are_probabilities(policy: Tensor) -> Tensor:
    """They add up to less than 1 if the model drops the pass or illegal moves after its softmax."""
    return (policy >= 0).all() & (policy.sum(1) < 1.02).all()


def _logits(probabilities: Tensor) -> Tensor:
    return probabilities.clamp(min=1e-30).log()
