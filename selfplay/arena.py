"""Plays many games at once, between players of any kinds."""

from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import torch

from goleague.selfplay.capacity import Capacity
from goleague.selfplay.errors import PlayerError
from goleague.selfplay.games import Ending, Order, Result, Winner
from goleague.selfplay.go.coords import fingerprint, to_vertex
from goleague.selfplay.go.game import Game
from goleague.selfplay.go.rules import BLACK, Rules
from goleague.selfplay.jit import Array, Record
from goleague.selfplay.networks.shelf import Shelf
from goleague.selfplay.players.engine import RESIGN, Engine, EngineRoom
from goleague.selfplay.players.kinds import (
    EnginePlayer,
    NetworkPlayer,
    RandomPlayer,
    RolloutPlayer,
)
from goleague.selfplay.search import hall as halls
from goleague.selfplay.search import lockstep
from goleague.selfplay.search.batches import Batcher
from goleague.selfplay.search.settings import Search

_COLOURS: tuple[Winner, Winner] = ("B", "W")
_IDLE_SECONDS = 0.02
_UNSEARCHED = np.array((np.nan, np.nan, np.nan, 0), halls.NOTE)


@dataclass
class _Sitting:
    """What Python knows of a game in play. Both dictionaries are by side."""

    order: Order
    engines: dict[int, Engine] = field(default_factory=dict)
    networks: dict[int, int] = field(default_factory=dict)


class Arena:
    """`start` games while there is `room`, and call `step` until their results come out."""

    def __init__(self, rules: Rules, capacity: Capacity, device: torch.device) -> None:
        self._rules, self._empty_board = rules, Game(rules).position
        policies = rules.move_cap if capacity.keeps_policies else 0
        self._hall = halls.build_hall(rules.size, capacity.tables, capacity.visits, policies)
        self._tables, self._waits_for = self._hall.tables, self._hall.tables["waits_for"]
        self._shelf = Shelf(device, halls.FIRST_NETWORK)
        self._engines = EngineRoom(rules, capacity.tables)
        overlap = capacity.batches_in_flight > 1
        self._batcher = Batcher(
            self._hall, self._shelf.__getitem__, self._void, capacity.batch, overlap
        )
        self.meter = self._batcher.meter
        self._sittings: dict[int, _Sitting] = {}
        self._thinking: dict[Future[int], int] = {}
        self._results: list[Result] = []
        self._finished_moves = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._batcher.close()
        self._engines.close()

    @property
    def room(self) -> int:
        return len(self._tables) - len(self._sittings)

    @property
    def is_busy(self) -> bool:
        return bool(self._sittings or self._results)

    @property
    def moves_played(self) -> int:
        in_play = self._tables["position"]["move_count"][self._waits_for != halls.FREE]
        return self._finished_moves + int(in_play.sum())

    def start(self, order: Order) -> None:
        row = int(np.flatnonzero(self._waits_for == halls.FREE)[0])
        table, self._sittings[row] = self._tables[row], _Sitting(order)
        table["seed"], table["position"] = order.seed, self._position_after(order.opening)
        table["notes"][: len(order.opening)] = _UNSEARCHED
        table["seats"] = np.zeros(2, halls.SEAT)
        for side in range(2):
            try:
                table["seats"][side] = self._seat(self._sittings[row], side)
            except PlayerError as error:
                self._finish(row, None, "void", at_fault=side, cause=str(error))
                return
        lockstep.open_table(self._hall, row)

    def step(self) -> list[Result]:
        """Do a little work, and return the games that have ended."""
        worked = self._batcher.step()
        for row in np.flatnonzero(self._waits_for == halls.ENGINE).tolist():
            engine = self._sittings[row].engines[self._side(row)]
            self._thinking[self._engines.ask(engine, self._moves(row).tolist())] = row
            self._waits_for[row] = halls.BUSY
        if self._thinking:
            answered, _ = wait(self._thinking, 0 if worked else _IDLE_SECONDS, FIRST_COMPLETED)
            for answer in answered:
                self._take_answer(self._thinking.pop(answer), answer)
        for row in np.flatnonzero(self._waits_for == halls.OVER).tolist():
            self._judge(row)
        results, self._results = self._results, []
        return results

    def _position_after(self, moves: tuple[int, ...]) -> Record:
        if not moves:
            return self._empty_board
        game = Game(self._rules)
        for move in moves:
            game.play(move)
        return game.position

    def _seat(self, sitting: _Sitting, side: int) -> Record:
        match player := (sitting.order.black, sitting.order.white)[side]:
            case RandomPlayer():
                return halls.make_seat(self._hall, halls.RANDOM, Search())
            case EnginePlayer():
                sitting.engines[side] = self._engines.borrow(player, sitting.order.seed + side)
                return halls.make_seat(self._hall, halls.ENGINE, Search())
            case RolloutPlayer(search):
                evaluator = halls.ROLLOUT
            case NetworkPlayer(search=search):
                evaluator = sitting.networks[side] = self._shelf.borrow(player)
        return halls.make_seat(self._hall, evaluator, search)

    def _side(self, row: int) -> int:
        return int(self._tables[row]["position"]["to_play"]) - BLACK

    def _moves(self, row: int) -> Array:
        position = self._tables[row]["position"]
        return np.array(position["moves"][: position["move_count"]])

    def _take_answer(self, row: int, answer: Future[int]) -> None:
        side = self._side(row)
        try:
            move = answer.result()
        except PlayerError as error:
            self._void(row, str(error))
            return
        if move == RESIGN:
            self._finish(row, _COLOURS[1 - side], "resignation")
        elif not lockstep.play_engine_move(self._hall, row, move):
            cause = f"it played {to_vertex(move, self._rules.size)}, which is illegal."
            self._finish(row, _COLOURS[1 - side], "forfeit", at_fault=side, cause=cause)

    def _void(self, row: int, cause: str) -> None:
        self._finish(row, None, "void", at_fault=self._side(row), cause=cause)

    def _judge(self, row: int) -> None:
        table = self._tables[row]
        if table["resigned"]:
            self._finish(row, _COLOURS[1 - self._side(row)], "resignation")
            return
        margin = float(table["margin"])
        passed = table["position"]["ended_at"] == table["position"]["move_count"]
        winner: Winner = _COLOURS[margin < 0] if margin else "draw"
        self._finish(row, winner, "passes" if passed else "move cap", margin)

    def _finish(
        self,
        row: int,
        winner: Winner | None,
        ending: Ending,
        margin: float | None = None,
        at_fault: int | None = None,
        cause: str | None = None,
    ) -> None:
        table, sitting, moves = self._tables[row], self._sittings.pop(row), self._moves(row)
        seconds: list[float] = table["seats"]["game_seconds"].tolist()
        arithmetic: list[str | None] = [None, None]
        for side, engine in sitting.engines.items():
            seconds[side] = engine.seconds
            self._engines.give_back(engine, healthy=side != at_fault)
        for side, number in sitting.networks.items():
            arithmetic[side] = self._shelf[number].arithmetic
            self._shelf.give_back(number)
        self._waits_for[row] = halls.FREE
        self._finished_moves += len(moves)
        self._results.append(
            Result(
                ticket=sitting.order.ticket,
                winner=winner,
                ending=ending,
                margin=margin,
                moves=moves,
                fingerprint=fingerprint(moves, self._rules.size),
                notes=table["notes"][: len(moves)].copy(),
                seconds=(seconds[0], seconds[1]),
                arithmetic=(arithmetic[0], arithmetic[1]),
                at_fault=at_fault,
                cause=cause,
                policies=self._take_policies(row, len(moves)),
            )
        )

    def _take_policies(self, row: int, moves: int) -> Array | None:
        if not self._hall.policies.size:
            return None
        policies = self._hall.policies[row, :moves].astype(np.float16)
        self._hall.policies[row, :moves] = 0
        return policies
