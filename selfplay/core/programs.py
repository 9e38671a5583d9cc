"""Find external programs, such as engines."""

import os
import shutil
import sys
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError

_HOW_TO_INSTALL = {
    "chromium": "Install it: apt install chromium.",
    "fairy-stockfish": "Install Fairy-Stockfish: apt install fairy-stockfish, or from its own "
    "releases.",
    "gnuchess": "Install GNU Chess: apt install gnuchess, or brew install gnu-chess.",
    "gnugo": "Install GNU Go: apt install gnugo, or brew install gnu-go.",
    "gpsusi": "Install GPS Shogi: apt install gpsshogi.",
    "katago": "Install KataGo, from conda-forge or its own releases, and put it on PATH.",
    "leelaz": "Install Leela Zero: apt install leela-zero, or brew install leela-zero.",
    "lc0": "Install Lc0, from its own releases or by brew install lc0, and put it on PATH.",
    "stockfish": "Install Stockfish: apt install stockfish, or brew install stockfish.",
    "yaneuraou": "Put YaneuraOu on PATH under this name, or give its path to --engine.",
}


def find_program(name: str) -> str | None:
    """Look on PATH, beside this Python, and where Debian puts games."""
    folders = [os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent), "/usr/games"]
    return shutil.which(os.path.expanduser(name), path=os.pathsep.join(folders))  # noqa: PTH111


def require_program(name: str) -> str:
    if program := find_program(name):
        return program
    advice = _HOW_TO_INSTALL.get(name, "Check that it is executable, or give its full path.")
    raise LeagueError(f"The program {name} was not found. {advice}")
