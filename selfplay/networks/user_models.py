"""Open a checkpoint as `--loader`, `--encoding` and `--heads` say."""

import copy
import pickle
import re
from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any
from weakref import WeakSet

import torch
from torch import nn

from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import LeagueError, PlayerError, describe
from goleague.selfplay.core.game import Game, load_game
from goleague.selfplay.networks.checkpoint_files import parts_of
from goleague.selfplay.networks.custom import CustomNet
from goleague.selfplay.networks.exported import ExportedModel, ExportedNet
from goleague.selfplay.networks.formats import FileKind
from goleague.selfplay.networks.function_model import FunctionNet
from goleague.selfplay.networks.live_modules import NEEDS_ENCODING
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.memory import lack_of_memory
from goleague.selfplay.networks.network import Network
from goleague.selfplay.networks.onnx_model import OnnxModel
from goleague.selfplay.networks.pickled import Pickled
from goleague.selfplay.networks.snapshots import restore_snapshot
from goleague.selfplay.networks.torch_checkpoint import is_lightning
from goleague.selfplay.networks.torch_export_model import TorchExportModel
from goleague.selfplay.networks.torchscript_model import TorchScriptModel
from goleague.selfplay.networks.trained_rules import games_of_encoding
from goleague.selfplay.networks.user_code import import_function

_EXPORTS: dict[FileKind, Callable[[Path, torch.device], ExportedModel]] = {
    FileKind.ONNX: OnnxModel,
    FileKind.TORCHSCRIPT: TorchScriptModel,
    FileKind.TORCH_EXPORT: TorchExportModel,
}
_READ_WEIGHTS = "goleague.selfplay.read_checkpoint(path)"
_WRONG_KEYS = re.compile(r'Missing key.*?(".*?").*Unexpected key.*?(".*?")', re.DOTALL)

_uncopied: WeakSet[nn.Module] = WeakSet()


def read_exported(path: Path, kind: FileKind, loader: Loader | None, game: type[Game]) -> Network:
    """Open an ONNX, TorchScript or torch.export file, but only if its encoding is given."""
    if not (loader and loader.encoding):
        hint = f"{', '.join(game.encoders())} or your own MODULE:FUNCTION"
        if kind is FileKind.ONNX:
            raise PlayerError(
                "it is an ONNX file, which does not say what its inputs mean.",
                f"Name them with --encoding: {hint}.",
            )
        name = "TorchScript" if kind is FileKind.TORCHSCRIPT else "torch.export"
        raise PlayerError(
            f"it is a {name} file, which is a program and can run any code.",
            f"If you trust it, name its inputs with --encoding: {hint}.",
        )
    encoding, open_on = loader.encoding, partial(_EXPORTS[kind], path)

    def network_for(game: type[Game]) -> CustomNet:
        encoder = _given_encoder(encoding, game)
        return ExportedNet(open_on, encoder, game.name, loader.heads, _bytes_of(path))

    return _in_its_game(network_for, encoding, game)


def read_custom(path: Path, loader: Loader, game: type[Game]) -> Network:
    """Open a checkpoint with the user's function. Raises PlayerError if that fails."""
    assert loader.function
    function = import_function(loader.function)
    try:
        loaded = function(path)
    except (Exception, SystemExit) as error:
        raise _failure(path, loader.function, error) from error
    returned = loaded[-1] if isinstance(loaded, tuple | list) and loaded else None
    source, private_copy = (loader.function, _bytes_of(path)), cache(_private_copy)

    def network_for(game: type[Game]) -> CustomNet:
        model, encoder = _model_and_encoder(loaded, loader, game)
        if isinstance(model, nn.Module):
            return CustomNet(private_copy(model), encoder, game.name, loader.heads)
        return FunctionNet(model, encoder, game.name, loader.heads, source)

    return _in_its_game(network_for, loader.encoding or returned, game)


def read_snapshot(path: Path, skeleton: Pickled, loader: Loader, game: type[Game]) -> Network:
    """Open the snapshot of a live module."""
    if not loader.encoding:
        raise PlayerError(NEEDS_ENCODING)
    encoding, module = loader.encoding, restore_snapshot(path, skeleton)

    def network_for(game: type[Game]) -> CustomNet:
        return CustomNet(module, _given_encoder(encoding, game), game.name, loader.heads)

    return _in_its_game(network_for, encoding, game)


def _in_its_game(
    network_for: Callable[[type[Game]], CustomNet], encoding: object, game: type[Game]
) -> CustomNet:
    """A model whose encoding has the name of another game's plays that game.

    If several games have that name, the shape of its input tells. A model that does not declare
    its board is tried on each game's planes, unless `game` is among them.
    """
    names = games_of_encoding(encoding) if isinstance(encoding, str) else []
    is_chosen = not names or encoding in game.encoders()
    first = network_for(game if is_chosen else load_game(names[0]))
    if len(names) < 2 or first.game_name not in names or (is_chosen and not first.board_size):
        return first
    others = (network_for(load_game(name)) for name in names if name != first.game_name)
    return next(filter(CustomNet.fits_its_game, chain([first], others)), first)


def _model_and_encoder(loaded: Any, loader: Loader, game: type[Game]) -> tuple[Any, Encoder]:
    encoders = game.encoders()
    match loaded:
        case model if callable(model) and loader.encoding:
            return model, _given_encoder(loader.encoding, game)
        case _, own if loader.encoding not in (None, own):
            raise PlayerError(
                f"{loader.function} returns an encoding, and --encoding gives another.",
                "Leave out --encoding, or return the model alone.",
            )
        case model, str(name) if callable(model) and name in encoders:
            return model, encoders[name]
        case model, encoding if callable(model) and callable(encoding):
            return model, game.custom_encoder(encoding)
    raise PlayerError(
        f"{loader.function} must return (model, encoding). The model is a torch module or a "
        f"function of NumPy arrays. The encoding is {', '.join(map(repr, encoders))} or a function "
        "from a position to its planes.",
        "With --encoding, it may return the model alone.",
    )


def _given_encoder(encoding: str, game: type[Game]) -> Encoder:
    if ":" in encoding:
        return game.custom_encoder(import_function(encoding, "encoding"))
    if encoding not in (encoders := game.encoders()):
        raise LeagueError(
            f"{game.name} has no encoding {encoding!r}.",
            f"Give --encoding one of {', '.join(encoders)}, or your own MODULE:FUNCTION.",
        )
    return encoders[encoding]


def _failure(path: Path, function: str, error: BaseException) -> PlayerError:
    is_refused = isinstance(error, pickle.UnpicklingError) and "Weights only" in str(error)
    if is_lightning(path) and (is_refused or "pytorch-lightning_version" in str(error)):
        return PlayerError(
            'it is a Lightning checkpoint, whose weights are under "state_dict".',
            f'In {function}, read them with {_READ_WEIGHTS}["state_dict"], which runs no code.',
        )
    if is_refused:
        return PlayerError(
            "it holds Python objects beside its weights, which torch.load refuses.",
            f"In {function}, read it with {_READ_WEIGHTS}, which runs no code.",
        )
    if keys := _WRONG_KEYS.search(str(error)):
        names = f"the model wants weights such as {keys[1]}, and was given {keys[2]}."
        if is_lightning(path):
            return PlayerError(
                f"it is a Lightning checkpoint, and {names}",
                f"In {function}, remove the prefix that the LightningModule gives them.",
            )
        return PlayerError(
            names, f"In {function}, take the entry that holds the weights, or mend their names."
        )
    return PlayerError(
        f"{function} could not open it ({describe(error)}). "
        "It may be half-written, or belong to another model."
    )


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


def _bytes_of(path: Path) -> int:
    return sum(file.stat().st_size for file in parts_of(path).values() if file.is_file())
