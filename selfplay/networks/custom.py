"""A researcher's own model, opened by the function that `--loader` names."""

import copy
import importlib.util
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor, nn

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.core.game import DEFAULT_GAME, Game
from goleague.selfplay.networks.memory import lack_of_memory
from goleague.selfplay.networks.network import BackendConfig, Forward, Network, Prediction

_uncopied: WeakSet[nn.Module] = WeakSet()


class CustomNet(Network):
    """A user's torch module behind the Network interface."""

    def __init__(self, module: nn.Module, encoder: Encoder, game_name: str = DEFAULT_GAME) -> None:
        super().__init__()
        self.game_name = game_name
        self.trunk, self.encoder = _private_copy(module), encoder
        self.eval()
        size = getattr(module, "board_size", None)
        self.board_size = size if isinstance(size, int) else None

    def forward(self, *inputs: Tensor) -> Prediction:
        if len(inputs[0]) == 1:  # Many models call squeeze(), which would drop a batch of one.
            pair = self.forward(*(torch.cat([x, x]) for x in inputs))
            return Prediction(
                pair.policy[:1], pair.value[:1], None if pair.lead is None else pair.lead[:1]
            )
        policy, value, lead, *_ = self._outputs(*inputs)
        logits = torch.where(_are_probabilities(policy), _logits(policy), policy)
        return Prediction(logits, value, lead)

    def for_tracing(self, inputs: Sequence[Tensor]) -> Forward:
        """Decide once, on these inputs, whether the policy is logits or probabilities."""
        self.to("cpu", torch.float32)
        with torch.inference_mode():
            gives_probabilities = bool(
                _are_probabilities(self._outputs(*map(torch.clone, inputs))[0])
            )

        def forward(*inputs: Tensor) -> Prediction:
            policy, value, lead, *_ = self._outputs(*inputs)
            return Prediction(_logits(policy) if gives_probabilities else policy, value, lead)

        return forward

    def _outputs(self, *inputs: Tensor) -> Prediction:
        """Return the module's outputs, in which the policy may be logits or probabilities."""
        outputs = self.trunk(*inputs)
        if not isinstance(outputs, tuple | list) or len(outputs) < 2:
            raise PlayerError("its module must return (policy, value) or (policy, value, lead).")
        rows = len(inputs[0])
        policy, value = outputs[0].float().reshape(rows, -1), outputs[1].float()
        lead = outputs[2] if len(outputs) > 2 else None
        if value.numel() != rows or (lead is not None and lead.numel() != rows):
            raise PlayerError(
                "its module must return one value, and at most one lead, for each position. "
                "Wrap it in a module that returns (policy, value)."
            )
        return Prediction(policy, value.flatten(), None if lead is None else lead.float().flatten())

    def for_inference(self, device: torch.device, method: BackendConfig) -> Forward:
        """Use autocast for 16 bits, since a user's code may mix types in any way."""
        dtype, layout, _ = method
        self.to(device, torch.float32)

        def forward(planes: Tensor, *rest: Tensor) -> Prediction:
            layout_used = layout if planes.dim() == 4 else torch.contiguous_format
            planes = planes.float().contiguous(memory_format=layout_used)
            if dtype == torch.float32:
                return self.forward(planes, *rest)
            with torch.autocast(device.type, dtype):
                return self.forward(planes, *rest)

        return forward


def _are_probabilities(policy: Tensor) -> Tensor:
    return (policy >= 0).all() & ((policy.sum(1) - 1).abs() < 0.02).all()


def _logits(probabilities: Tensor) -> Tensor:
    return probabilities.clamp(min=1e-30).log()


def _private_copy(module: nn.Module) -> nn.Module:
    """Copy a module, since a loader may put every checkpoint's weights into the same one."""
    try:
        return copy.deepcopy(module)
    except Exception as error:
        if lack_of_memory(error):
            raise
        if module in _uncopied:
            raise PlayerError("its loader must build a new module for each checkpoint.") from error
        _uncopied.add(module)
        return module


def read_custom(path: Path, loader: str, game: type[Game]) -> Network:
    """Open a checkpoint with the user's loader. Raises PlayerError if that fails."""
    function = import_loader(loader)
    try:
        loaded = function(path)
    except (Exception, SystemExit) as error:
        raise PlayerError(
            f"{loader} could not open it ({describe(error)}). "
            "It may be half-written, or belong to another model."
        ) from error
    encoders = game.encoders()
    names = " or ".join(map(repr, encoders))
    match loaded:
        case nn.Module() as module, str(name) if name in encoders:
            return CustomNet(module, encoders[name], game.name)
        case nn.Module() as module, encoding if callable(encoding):
            return CustomNet(module, game.custom_encoder(encoding), game.name)
    raise PlayerError(
        f"{loader} must return (module, encoding): a torch module, and {names} or a function "
        "from a position to its planes."
    )


@cache
def import_loader(loader: str) -> Callable[[Path], Any]:
    """Return the function named `MODULE:FUNCTION`, where MODULE may be the path of a `.py` file."""
    source, _, name = loader.rpartition(":")
    if not source or not name:
        raise LeagueError(
            f"The loader {loader!r} must look like MODULE:FUNCTION.",
            "An example is --loader model:load.",
        )
    if source == "__main__":
        raise LeagueError(
            f"Workers cannot see the loader {loader}, which is in a script or a notebook.",
            "Put it in a file of its own, and name that with --loader.",
        )
    is_file = source.endswith(".py")
    folder = Path(source).resolve().parent if is_file else Path.cwd()
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        module = _import_file(Path(source)) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise LeagueError(
            f"league cannot import the loader {loader} from {folder} ({describe(error)}).",
            "Run league from the folder that holds it, or give --loader the path of its .py file.",
        ) from error
    function: Callable[[Path], Any] | None = getattr(module, name, None)
    if not callable(function):
        raise LeagueError(
            f"{module.__file__} has no function {name!r}.", f"Check --loader {loader}."
        )
    return function


def _import_file(path: Path) -> ModuleType:
    """Import a file under a unique name, since another module may be called the same."""
    spec = importlib.util.spec_from_file_location(f"{path.stem}_{len(sys.modules)}", path.resolve())
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
