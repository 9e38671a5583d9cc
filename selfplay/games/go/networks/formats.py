"""The network files of other Go programs.

To read another kind, write a subclass of `Network` and a function that builds it from a file, as
`leela_zero.py` does, and add them to NETWORK_FORMATS.
"""

import re
from pathlib import Path
from typing import Any

from goleague.selfplay.core.network_format import NetworkFormat
from goleague.selfplay.games.go.rules.ruleset import LEELA_ZERO_RULES

_KATAGO_START = re.compile(rb"\s*[!-~\x80-\xff]+\s+\d{1,3}\s+\d{1,3}\s+\d{1,3}\s")
_LEELA_ZERO_START = re.compile(rb"(\xef\xbb\xbf)?\s*\d{1,3}[ \t]*[\r\n]\s*([-+.\deE]+[ \t]+){18}")


def _read_leela_zero(path: Path) -> Any:
    from goleague.selfplay.games.go.networks.leela_zero import read_leela_zero

    return read_leela_zero(path)


def _read_katago(path: Path) -> Any:
    from goleague.selfplay.games.go.networks.katago.reader import read_katago

    return read_katago(path)


NETWORK_FORMATS = (  # The first that matches is taken.
    NetworkFormat(
        "Leela Zero",
        (".txt.gz", ".gz"),
        _LEELA_ZERO_START.match,
        _read_leela_zero,
        LEELA_ZERO_RULES,
    ),
    NetworkFormat(
        "KataGo",
        (".bin.gz", ".txt.gz", ".bin"),
        _KATAGO_START.match,
        _read_katago,
        plays_any_size=True,
    ),
)
