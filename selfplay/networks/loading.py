"""Open a checkpoint of any kind. Nothing is unpickled, and no code runs unless it is named."""

from pathlib import Path

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import DEFAULT_GAME, load_game
from goleague.selfplay.networks.formats import (
    EXPORTED,
    FileKind,
    damaged,
    foreign_format,
    foreign_programs,
    is_cut_short,
    network_in,
    read_header,
    sniff,
)
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.networks.memory import reporting_memory
from goleague.selfplay.networks.network import Network
from goleague.selfplay.networks.resnet import read_resnet
from goleague.selfplay.networks.torch_checkpoint import is_lightning
from goleague.selfplay.networks.user_models import read_custom, read_exported, read_snapshot


def load_network(
    path: Path, loader: Loader | None = None, game_name: str = DEFAULT_GAME
) -> Network:
    """Open a checkpoint, or raise PlayerError.

    A file in no built-in format goes to `loader`, and plays the game `game_name`, unless its
    encoding is another game's.
    """
    with reporting_memory(f"loading {path}"):
        return _load(path, loader, game_name)


def declared_size(path: Path, loader: Loader | None, game_name: str = DEFAULT_GAME) -> int | None:
    """Return the only board that a network plays on, if any. It is loaded only if need be."""
    if sniff(path) is FileKind.LEAGUE:
        size: int | None = read_header(path).get("board_size")
        return size
    if (foreign := foreign_format(path)) and foreign[1].plays_any_size:
        return None
    return load_network(path, loader, game_name).board_size


def _load(path: Path, loader: Loader | None, game_name: str) -> Network:
    try:
        if (kind := sniff(path := network_in(path))) is FileKind.LEAGUE:
            return read_resnet(path)
        if foreign := foreign_format(path):
            if loader and _sets_inputs(loader, foreign[1].onnx_encoding):
                return read_exported(path, FileKind.ONNX, loader, foreign[0])
            network: Network = foreign[1].read(path)
            network.game_name = foreign[0].name
            return network
        if path.is_file() and path.stat().st_size == 0:
            raise PlayerError("it is empty. If training is still writing it, run again later.")
    except OSError as error:
        raise PlayerError(f"it cannot be read ({error.strerror}).") from error
    if loader and (skeleton := dict(loader.skeletons).get(path.name)):
        return read_snapshot(path, skeleton, loader, load_game(game_name))
    if loader and loader.function:
        return read_custom(path, loader, load_game(game_name))
    if kind in EXPORTED:
        return read_exported(path, kind, loader, load_game(game_name))
    raise _unopened(path, kind)


def _sets_inputs(loader: Loader, assumed: str | None) -> bool:
    """Whether the user speaks of this ONNX file. Another named encoding is for other players."""
    return bool(assumed and (loader.encoding == assumed or loader.encoding_function))


def _unopened(path: Path, kind: FileKind) -> PlayerError:
    """Return why a file needs a loader, or is beyond the help of one."""
    if not path.is_file():
        return PlayerError(
            "it is a folder or a prefix, and not one network's file.",
            "Name the file, or open it with --loader MODULE:FUNCTION.",
        )
    if is_cut_short(path):
        return damaged("its zip file has no end")
    if is_lightning(path):
        return PlayerError(
            "it is a Lightning checkpoint, which holds weights but no architecture.",
            "Give --loader MODULE:FUNCTION, a function that builds your model and fills it from "
            'goleague.selfplay.read_checkpoint(path)["state_dict"].',
        )
    if kind is FileKind.STATE_DICT:
        return PlayerError(
            "it holds weights but no architecture.",
            "Name the function that builds your model, with --loader MODULE:FUNCTION.",
        )
    *names, last = ["league", *foreign_programs()]
    return PlayerError(
        f"it is not a network of {', '.join(names)} or {last}, nor an exported model.",
        "If it is not corrupt, open it with --loader MODULE:FUNCTION, or through its own engine "
        "with --engine-template.",
    )
