"""What each command of UCI and of USI does."""

import math
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar, Generic, TypeVar

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.state import State
from goleague.selfplay.players.engine import BadOption
from goleague.selfplay.players.mcts_searcher import MctsSearcher
from goleague.selfplay.players.searcher import Candidate
from goleague.selfplay.players.uci.controller import Controller
from goleague.selfplay.players.uci.declared_options import UciOption, option_named
from goleague.selfplay.players.uci.go_command import GoCommand
from goleague.selfplay.players.uci.thinking import depth_of, score_words, search_for, seconds_for
from goleague.selfplay.search.params import SearchParams

_State = TypeVar("_State", bound=State)
_FIRST_REPORT, _LONGEST_SILENCE = 0.1, 1.0


class EngineCommands(ABC, Generic[_State]):
    """Carries out a GUI's commands for one player, who plays every game out."""

    game: ClassVar[Game]
    options: ClassVar[Mapping[str, UciOption]]
    """Those of its greeting. `MultiPV` and the next two must be among them."""
    overhead_option: ClassVar[str]
    analysis_option: ClassVar[str]

    def __init__(self, controller: Controller, searcher: MctsSearcher, seed: int) -> None:
        self._controller, self._searcher = controller, searcher
        self._own = replace(searcher.search, resign=0.0)
        self._seeds = np.random.default_rng(seed)
        self._values = {option.name: option.default for option in self.options.values()}
        self._state: _State | None = None
        self._warm_up()
        self._new_game()

    @abstractmethod
    def _read_position(self, words: Sequence[str]) -> _State:
        """Read what follows `position`. Raises ValueError, with the reason, if it is none."""

    @abstractmethod
    def _varies_opening(self, state: _State) -> bool:
        """Whether the position that was read last is of a game from the usual start."""

    @abstractmethod
    def _without_search(self, state: _State | None) -> tuple[str | None, str]:
        """Return any score, and the word after `bestmove`, when the game is over or unknown."""

    def _words(self, state: _State, line: Sequence[int]) -> list[str]:
        return list(map(self.game.format_move, line))

    def serve(self) -> None:
        """Answer commands until `quit`, or until the input ends."""
        while (command := self._controller.next_command())[0] != "quit":
            self._carry_out(command)

    def _carry_out(self, command: Sequence[str]) -> None:
        match command:
            case ["isready", *_]:
                self._controller.send("readyok")
            case ["ucinewgame" | "usinewgame", *_]:
                self._new_game()
            case ["setoption", *words]:
                self._set_option(" ".join(words))
            case ["position", *words]:
                self._set_position(words)
            case ["go", *words]:
                self._go(GoCommand.parse(words))

    def _warm_up(self) -> None:
        """Use every kernel once before `readyok`, so that no move has to wait for one."""
        searcher, first = self._searcher, int(self.game.new_state().legal_moves()[0])
        for moves in ([], [self.game.format_move(first)]):  # The second reuses the first's tree.
            searcher.begin(self._read_position(["startpos", "moves", *moves]).position)
            searcher.think()
            searcher.candidates()
        searcher.decide_with_estimate()

    def _new_game(self) -> None:
        self._searcher.reseed(int(self._seeds.integers(2**63)))
        self._state = self._read_position(["startpos"])

    def _set_option(self, text: str) -> None:
        name, value = [*re.split(r" value(?: |$)", text.removeprefix("name "), maxsplit=1), ""][:2]
        try:
            option = option_named(name, self.options)
            self._values[option.name] = option.checked(value)
        except BadOption as error:
            self._controller.remark(f"setoption is ignored, because {error}")

    def _set_position(self, words: Sequence[str]) -> None:
        try:
            self._state = self._read_position(words)
        except ValueError as error:  # A move for any other position would mislead.
            self._state = None
            self._controller.remark(f"there is no position now, because {error}.")

    def _go(self, go: GoCommand) -> None:
        state = self._state
        if state and not state.is_over:
            self._controller.send(self._search(state, go))
            return
        score, answer = self._without_search(state)
        if score:
            self._controller.send(f"info depth 0 score {score}")
        self._controller.run_search(go, 0, lambda: False)
        self._controller.send(f"bestmove {answer}")

    def _search(self, state: _State, go: GoCommand) -> str:
        """Search, report on it, and return the `bestmove` line."""
        searcher, start, colour = self._searcher, time.monotonic(), state.to_play
        allowed = _allowed_moves(self.game, state, go.searchmoves)
        searcher.search = self._search_params(state, go)
        searcher.begin(state.position, go.is_infinite, _avoided(state, allowed))
        seconds = seconds_for(go, self._own, colour, int(self._values[self.overhead_option]) / 1000)
        if len(allowed) == 1 and go.clock_of(colour):
            seconds = 0
        reused, due = searcher.visits, _FIRST_REPORT

        def step() -> bool:
            nonlocal due
            has_more = searcher.think() and not 0 < searcher.mate < 2 * go.numbers.get("mate", 0)
            is_waiting = not has_more and (go.is_infinite or go.is_ponder)
            if (elapsed := time.monotonic() - start) >= due or is_waiting:
                self._report(state, searcher.candidates(), searcher.visits, reused, elapsed)
                due = elapsed + min(elapsed, _LONGEST_SILENCE)
            return has_more

        self._controller.run_search(go, seconds, step)
        candidates, visits = searcher.candidates(), max(1, searcher.visits)
        chosen = searcher.decide_with_estimate()
        if chosen.line[0] not in allowed:
            chosen = chosen._replace(line=[allowed[0]])
        chosen = next((it for it in candidates if it.line[0] == chosen.line[0]), chosen)
        others = [it for it in candidates if it is not chosen]
        self._report(state, [chosen, *others], visits, reused, time.monotonic() - start)
        return "bestmove " + " ponder ".join(self._words(state, chosen.line[:2]))

    def _search_params(self, state: _State, go: GoCommand) -> SearchParams:
        """The first moves are varied only in a game from the usual start, and not in analysis."""
        search = search_for(go, self._own, state.to_play)
        is_analysis = self._values[self.analysis_option] == "true"
        if is_analysis or self._values["MultiPV"] != "1" or go.is_infinite:
            return replace(search, temperature=0.0, final_temperature=0.0)
        if not self._varies_opening(state):
            return replace(search, temperature=search.final_temperature)
        return search

    def _report(
        self,
        state: _State,
        candidates: Sequence[Candidate],
        visits: int,
        reused: int,
        seconds: float,
    ) -> None:
        speed = round(max(0, visits - reused) / max(seconds, 0.001))
        progress = f"nodes {visits} nps {speed} time {round(1000 * seconds)}"
        for rank, candidate in enumerate(candidates[: int(self._values["MultiPV"])], start=1):
            depths = f"depth {depth_of(visits)} seldepth {len(candidate.line)} multipv {rank}"
            score = [] if math.isnan(candidate.win) else [self._score_words(candidate)]
            line = self._words(state, candidate.line)
            self._controller.send(" ".join(["info", depths, *score, progress, "pv", *line]))

    def _score_words(self, candidate: Candidate) -> str:
        with_wdl = self._values.get("UCI_ShowWDL") == "true"
        return score_words(candidate, self._controller.dialect, self.game.pawn_scale, with_wdl)


def _allowed_moves(game: Game, state: State, searchmoves: Sequence[str]) -> list[int]:
    """Return the legal moves among those listed, or all if there is none."""
    legal, listed = state.legal_moves().tolist(), set()
    for word in searchmoves:
        with suppress(ValueError):
            listed.add(game.read_move(state, word))
    return [move for move in legal if move in listed] or list(legal)


def _avoided(state: State, allowed: Sequence[int]) -> Array | None:
    if len(allowed) == len(legal := state.legal_moves()):
        return None
    avoided = np.zeros((2, int(legal[-1]) + 1), np.int64)
    avoided[state.to_play - BLACK, np.setdiff1d(legal, allowed)] = 1
    return avoided
