"""Find the files that an engine's command and options name. They are part of its identity."""

import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import TypeGuard

from goleague.league.players.checkpoint_names import has_ending_of_weights
from goleague.selfplay.core.programs import find_program
from goleague.selfplay.networks.checkpoint_files import digest
from goleague.selfplay.players.specs import EnginePlayer, Player, Weights

_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/games", "/opt/homebrew", "/nix")
_PYTHON = re.compile(r"(python|pypy)[\d.]*t?")
_OUTPUT_WORDS = "logs?|out|output|save|dump|cache|trace|record|stats|results"
_OUTPUT_FLAG = re.compile(rf">|(^|[-_])({_OUTPUT_WORDS})[-_]?(file|dir|path|to)?$", re.IGNORECASE)
_OUTPUT_ENDINGS = (".log", ".out", ".err", ".pid", ".lock", ".sgf", ".sgfs", ".jsonl")
_BOOK_FLAG = re.compile("book|opening", re.IGNORECASE)


class EngineFiles:
    """The input files of engines.

    Make this before the engines are tried. A file that changes after that is an engine's output.
    """

    def __init__(self, players: Iterable[Player]) -> None:
        self._states = {
            key: {path: _size_and_time(path) for path in _inputs_of(player)}
            for key, player in {_key(it): it for it in players if _is_engine(it)}.items()
        }
        self._files: dict[object, tuple[Weights, ...]] = {}

    def added_to(self, player: Player) -> Player:
        """Return the player with the hashes of its input files, if it is one of the engines."""
        if not (_is_engine(player) and self._states.get(key := _key(player))):
            return player
        if key not in self._files:
            states = self._states[key]
            inputs = (
                path for path, state in states.items() if state and state == _size_and_time(path)
            )
            self._files[key] = tuple(_hashed(inputs))
        return replace(player, files=self._files[key])


def _is_engine(player: Player) -> TypeGuard[EnginePlayer]:
    return isinstance(player, EnginePlayer)


def _key(player: EnginePlayer) -> object:
    return player.command, player.label, player.options


def _inputs_of(player: EnginePlayer) -> Iterator[Path]:
    if _has_own_command(player):
        yield from _named_by(player.command)
    for name, value in player.options:
        if value and not _is_output(name.replace(" ", "_"), value):
            yield from _files_at(Path(value)) if re.search("[./]", value) else ()


def _has_own_command(player: EnginePlayer) -> bool:
    """Whether the user wrote the command. A preset names only a program that reports a version."""
    return tuple(shlex.split(player.label)) == player.command


def _named_by(command: tuple[str, ...]) -> Iterator[Path]:
    """Yield the files that are whole words, or values as in `--model=FILE` or `a=FILE,b=FILE`."""
    if program := find_program(command[0]):
        yield from _files_at(Path(program))
    folder, words = Path(), list(_words_of(command))
    is_python = any(_PYTHON.fullmatch(Path(word).name) for word in words)
    for before, word in pairwise(words):
        if before == "cd":
            folder /= Path(word).expanduser()
            continue
        if before == "-m" and is_python:
            module = folder.joinpath(*word.split("."))
            yield from filter(Path.is_file, [Path(f"{module}.py"), *sorted(module.rglob("*.py"))])
        settings = (part.rpartition("=")[::2] for part in word.split(","))
        for flag, value in dict.fromkeys([("", word), *settings]):
            if value and not _is_output(flag or before * before.startswith(("-", ">")), value):
                yield from _files_at(folder / value)


def _words_of(command: tuple[str, ...]) -> Iterator[str]:
    """Yield its words, and those of a shell script as in `sh -c "cd go && ./engine"`."""
    for before, word in pairwise(("", *command)):
        yield word
        if re.fullmatch(r"-\w*c", before):
            script = shlex.shlex(word, posix=True, punctuation_chars=True)
            script.whitespace_split = True
            with suppress(ValueError):
                yield from script


def _is_output(flag: str, value: str) -> bool:
    if _BOOK_FLAG.search(flag):
        return False
    return bool(_OUTPUT_FLAG.search(flag)) or value.lower().endswith(_OUTPUT_ENDINGS)


def _files_at(path: Path) -> list[Path]:
    """Return the file at a path. From a folder, which may hold anything, take only weights."""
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


def _size_and_time(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return path.stat().st_size, path.stat().st_mtime_ns
    return None


def _hashed(paths: Iterable[Path]) -> Iterator[Weights]:
    for path in paths:
        with suppress(OSError):
            yield Weights(path, digest(path))
