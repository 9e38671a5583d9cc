"""The files that an engine's command names. They are part of who it is."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TypeGuard

from goleague.league.checkpoint_names import has_ending_of_weights
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.kinds import EnginePlayer, Player, Weights
from goleague.selfplay.players.presets import find_program

_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/games", "/opt/homebrew", "/nix")
_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_OUTPUT_FLAG = re.compile(
    r"(^|[-_])(log|logs|out|output|save|dump|cache|trace|record)[-_]?(file|dir|path|to|sgfs?)?$",
    re.IGNORECASE,
)
_OUTPUT_ENDINGS = (".log", ".out", ".err", ".pid", ".lock")


class EngineFiles:
    """Make this before the engines are tried. A file that they then write to is their output."""

    def __init__(self, players: Iterable[Player]) -> None:
        commands = {player.command for player in players if _is_users(player)}
        self._stamps = {c: {path: _stamp(path) for path in _named_by(c)} for c in commands}
        self._files: dict[tuple[str, ...], tuple[Weights, ...]] = {}

    def added_to(self, player: Player) -> Player:
        if not (isinstance(player, EnginePlayer) and player.command in self._stamps):
            return player
        if player.command not in self._files:
            stamps = self._stamps[player.command]
            inputs = (path for path, stamp in stamps.items() if stamp and stamp == _stamp(path))
            self._files[player.command] = tuple(_weighed(inputs))
        return replace(player, files=self._files[player.command])


def _is_users(player: Player) -> TypeGuard[EnginePlayer]:
    """A preset's command names only the program, which reports its version."""
    return isinstance(player, EnginePlayer) and tuple(shlex.split(player.label)) == player.command


def _named_by(command: tuple[str, ...]) -> Iterator[Path]:
    """Whole words, and the values in words such as `--model=FILE` or `a=FILE,b=FILE`."""
    if program := find_program(command[0]):
        yield from _files_at(Path(program))
    for before, word in pairwise(command):
        if before == "-m" and _PYTHON.fullmatch(Path(command[0]).name):
            module = Path(*word.split("."))
            yield from filter(Path.is_file, [Path(f"{module}.py"), *sorted(module.rglob("*.py"))])
        settings = (part.rpartition("=")[::2] for part in word.split(","))
        for flag, value in dict.fromkeys([("", word), *settings]):
            flag = flag or before * before.startswith("-")
            if value and not (_OUTPUT_FLAG.search(flag) or value.endswith(_OUTPUT_ENDINGS)):
                yield from _files_at(Path(value))


def _files_at(path: Path) -> list[Path]:
    """Of a folder only its weights, since it may hold anything else."""
    with suppress(OSError):  # A word may be too long for a file's name.
        if path.is_dir():
            near = (file for pattern in ("*", "*/*") for file in sorted(path.glob(pattern)))
            return [file for file in near if file.is_file() and has_ending_of_weights(file)]
        if path.is_file():
            is_system = any(map(path.absolute().is_relative_to, _SYSTEM_FOLDERS))
            return [] if is_system or _PYTHON.fullmatch(path.name) else [path]
        if (index := Path(f"{path}.index")).is_file():  # TensorFlow's has the weights' checksums.
            return [index]
    return []


def _stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return path.stat().st_size, path.stat().st_mtime_ns
    return None


def _weighed(paths: Iterable[Path]) -> Iterator[Weights]:
    for path in paths:
        with suppress(OSError):
            yield Weights(path, digest(path))
