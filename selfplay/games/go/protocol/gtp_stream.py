"""The syntax of GTP 2: commands in, answers out."""

import inspect
import math
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from queue import SimpleQueue
from typing import BinaryIO, TypeAlias

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.games.go.rules.coords import from_vertex

Handler: TypeAlias = Callable[..., str | Iterator[str] | None]
"""A handler takes a command's words. If it returns an iterator, each line is sent as it comes."""

COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}

_LONGEST_LINE = 1 << 16
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ufeff]|#.*", re.DOTALL)


class CommandFailure(Exception):
    """A command could not be carried out. The controller gets a `?` answer with this text."""


class GtpStream:
    """Reads commands and writes answers.

    A thread reads ahead, so that an analysis can tell when the next command has come.
    """

    def __init__(self, source: BinaryIO, sink: BinaryIO) -> None:
        self._sink = sink
        self._commands: SimpleQueue[list[str] | None] = SimpleQueue()
        threading.Thread(target=self._read, args=[source], daemon=True).start()

    def has_input(self) -> bool:
        return not self._commands.empty()

    def serve(self, handlers: Mapping[str, Handler]) -> None:
        """Answer commands until `quit`, or until the input ends."""
        while (words := self._commands.get()) is not None:
            if not words:
                continue
            number = words.pop(0) if words[0].isascii() and words[0].isdecimal() else ""
            name = words[0].lower() if words else ""
            try:
                answer = _call(handlers.get(name), words[1:])
            except (CommandFailure, LeagueError, PlayerError) as failure:
                self._send(f"?{number} {' '.join(str(failure).split())}\n\n")
                continue
            self._answer(number, answer)
            if name == "quit":
                return

    def _answer(self, number: str, answer: str | Iterator[str] | None) -> None:
        if not isinstance(answer, Iterator):
            self._send(f"={number} {answer or ''}\n\n")
            return
        self._send(f"={number}\n")
        try:
            for line in answer:
                self._send(f"{line}\n")
        except PlayerError as error:  # It is too late for a `?`.
            self._send(f"error {' '.join(str(error).split())}\n")
        self._send("\n")

    def _send(self, text: str) -> None:
        self._sink.write(text.encode(errors="backslashreplace"))
        self._sink.flush()

    def _read(self, source: BinaryIO) -> None:
        while line := source.readline(_LONGEST_LINE):
            words = _CONTROL.sub("", line.decode(errors="replace")).split()
            while len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
                line, words = source.readline(_LONGEST_LINE), words[:1] + ["?"] * bool(words)
            self._commands.put(words)
        self._commands.put(None)


def _call(handler: Handler | None, words: list[str]) -> str | Iterator[str] | None:
    if not handler:
        raise CommandFailure("unknown command")
    try:
        inspect.signature(handler).bind(*words)
    except TypeError as error:
        raise CommandFailure(f"syntax error: {error}") from error
    return handler(*words)


def colour_of(word: str) -> int:
    if word.lower() not in COLOURS:
        raise CommandFailure(f"syntax error: {word[:40]!r} is not a colour")
    return COLOURS[word.lower()]


def move_of(word: str, size: int) -> int:
    try:
        return from_vertex(word, size)
    except ValueError as error:
        raise CommandFailure(f"syntax error: {error}") from error


def integer_of(word: str) -> int:
    if not re.fullmatch("[0-9]{1,20}", word):
        raise CommandFailure(f"syntax error: {word[:40]!r} is not a whole number")
    return int(word)


def number_of(word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not abs(number) < 2**63:
        raise CommandFailure(f"syntax error: {word[:40]!r} is not a number")
    return number
