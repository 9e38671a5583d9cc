"""The GUI or match runner that sends one of our players its commands."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from goleague.selfplay.players.uci.dialect import UCI, Dialect
from goleague.selfplay.players.uci.go_command import GoCommand

_LONGEST_LINE = 1 << 18
_COMMANDS = ("debug", "isready", "setoption", "register", "position", "go", "ponderhit", "quit")
_END = ["quit", "at the end of the input"]


class Controller:
    """A thread reads ahead. It sends the greeting itself, so the player may be slow to load."""

    def __init__(
        self, source: BinaryIO, sink: BinaryIO, greeting: Sequence[str], dialect: Dialect = UCI
    ) -> None:
        self.dialect = dialect
        self._known = {*_COMMANDS, *dialect.stops, dialect.name, f"{dialect.name}newgame"}
        self._sink, self._greeting, self._lock = sink, greeting, threading.Lock()
        self._arrived: SimpleQueue[list[str]] = SimpleQueue()
        self._postponed = deque[list[str]]()
        """The commands that came during a search, and that wait for its end."""
        threading.Thread(target=self._read, args=[source], daemon=True).start()

    def next_command(self) -> list[str]:
        return self._postponed.popleft() if self._postponed else self._arrived.get()

    def run_search(self, go: GoCommand, seconds: float, step: Callable[[], bool]) -> None:
        """Call `step` while it has more to do and there is time, and attend to the GUI in between.

        An infinite or a pondering search does not end by itself. Any other outlasts the input, so
        that commands can be piped in.
        """
        unseen, self._postponed = self._postponed, deque()
        is_open, deadline = go.is_infinite or go.is_ponder, time.monotonic() + seconds
        stops, has_more = self.dialect.stops, step()
        while is_open or (has_more and time.monotonic() < deadline):
            if has_more and not unseen and self._arrived.empty():
                has_more = step()
                continue
            words = unseen.popleft() if unseen else self._arrived.get()
            if words[0] == "isready":
                self.send("readyok")
            elif words[0] == "ponderhit":
                is_open, deadline = go.is_infinite, time.monotonic() + seconds
            elif words[0] not in stops or self._postponed:  # It may be for a later search too.
                self._postponed.append(words)
            if words[0] in (*stops, "quit") and (is_open or words is not _END):
                break
        self._postponed += unseen

    def send(self, *lines: str) -> None:
        with self._lock:
            self._sink.write("".join(f"{line}\n" for line in lines).encode(errors="replace"))
            self._sink.flush()

    def remark(self, text: str) -> None:
        """The protocol has no errors, but GUIs show this in their logs."""
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        self.send(f"info string {printable[:400]}")

    def _read(self, source: BinaryIO) -> None:
        with suppress(OSError):
            while line := source.readline(_LONGEST_LINE):
                words = line.decode("utf-8-sig", errors="replace").split()
                while len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
                    line, words = source.readline(_LONGEST_LINE), words[:1]
                self._take(words)
        self._arrived.put(_END)

    def _take(self, words: list[str]) -> None:
        """The protocol says to skip unknown words at the start of a line."""
        start = next((index for index, word in enumerate(words) if word in self._known), None)
        if start is None:
            if words:
                self.remark(f"unknown command: {words[0][:40]}")
        elif words[start] == self.dialect.name:
            self.send(*self._greeting, f"{self.dialect.name}ok")
        else:
            self._arrived.put(words[start:])
