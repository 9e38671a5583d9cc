"""Open a checkpoint of any kind. Nothing is unpickled, and no code runs unless it is named."""

from pathlib import Path

from goleague.selfplay.errors import PlayerError
from goleague.selfplay.networks.alphago_zero import read_alphago_zero
from goleague.selfplay.networks.custom import read_custom
from goleague.selfplay.networks.formats import Format, sniff
from goleague.selfplay.networks.katago.reader import read_katago
from goleague.selfplay.networks.network import Network


def load_network(path: Path, loader: str | None = None) -> Network:
    """`loader` gets the files that are neither ours nor KataGo's. Raises PlayerError."""
    try:
        kind = sniff(path)
        if kind is Format.LEAGUE:
            return read_alphago_zero(path)
        if kind is Format.KATAGO:
            return read_katago(path)
        if path.stat().st_size == 0:
            raise PlayerError("it is empty. If training is still writing it, run again later.")
    except OSError as error:
        raise PlayerError(f"it cannot be read ({error.strerror}).") from error
    if loader:
        return read_custom(path, loader)
    if kind is Format.STATE_DICT:
        raise PlayerError(
            "it holds weights but no architecture. Name the function that builds your model, "
            "with --loader MODULE:FUNCTION."
        )
    raise PlayerError(
        "it is neither a league checkpoint nor a KataGo network. If it is not corrupt, open it "
        "with --loader MODULE:FUNCTION, or through its own engine with --engine-template."
    )
