"""Open a checkpoint of any kind. Nothing is unpickled, and no code runs unless it is named."""

from collections.abc import Callable
from pathlib import Path

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.games.go.networks.katago.reader import read_katago
from goleague.selfplay.games.go.networks.leela_zero import read_leela_zero
from goleague.selfplay.networks.alphago_zero import read_alphago_zero
from goleague.selfplay.networks.custom import read_custom
from goleague.selfplay.networks.formats import Format, network_in, sniff
from goleague.selfplay.networks.memory import reporting_memory
from goleague.selfplay.networks.network import Network

_READERS: dict[Format, Callable[[Path], Network]] = {
    Format.LEAGUE: read_alphago_zero,
    Format.KATAGO: read_katago,
    Format.LEELA_ZERO: read_leela_zero,
}


def load_network(path: Path, loader: str | None = None) -> Network:
    """`loader` gets the files that are in no built-in format. Raises PlayerError."""
    with reporting_memory(f"loading {path}"):
        return _load(path, loader)


def _load(path: Path, loader: str | None) -> Network:
    try:
        if (kind := sniff(path := network_in(path))) in _READERS:
            return _READERS[kind](path)
        if path.is_file() and path.stat().st_size == 0:
            raise PlayerError("it is empty. If training is still writing it, run again later.")
    except OSError as error:
        raise PlayerError(f"it cannot be read ({error.strerror}).") from error
    if loader:
        return read_custom(path, loader)
    if not path.is_file():
        raise PlayerError(
            "it is a folder or a prefix, and not one network's file. Name the file, or open it "
            "with --loader MODULE:FUNCTION."
        )
    if kind is Format.STATE_DICT:
        raise PlayerError(
            "it holds weights but no architecture. Name the function that builds your model, "
            "with --loader MODULE:FUNCTION."
        )
    raise PlayerError(
        "it is not a network of league, KataGo or Leela Zero. If it is not corrupt, open it "
        "with --loader MODULE:FUNCTION, or through its own engine with --engine-template."
    )
