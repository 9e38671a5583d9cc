"""Go behind the Game interface."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, Opening, SearchConstants
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.network_format import NetworkFormat
from goleague.selfplay.core.programs import find_program
from goleague.selfplay.core.termination import Termination
from goleague.selfplay.games.go import players
from goleague.selfplay.games.go.networks.formats import NETWORK_FORMATS
from goleague.selfplay.games.go.protocol.presets import without_resignation
from goleague.selfplay.games.go.rules import coords
from goleague.selfplay.games.go.rules.ruleset import (
    HANDICAP_KOMI,
    MAX_SIZE,
    Rules,
    default_komi,
    nearest_komi,
)
from goleague.selfplay.games.go.varied_openings import mirrored_openings
from goleague.selfplay.players.specs import AlphaBetaPlayer, EnginePlayer, Mix, Player

if TYPE_CHECKING:
    from goleague.selfplay.core.record_format import RecordFormat
    from goleague.selfplay.core.rules import CompiledRules
    from goleague.selfplay.games.go.rules.state import GoState
    from goleague.selfplay.networks.inference import Backend
    from goleague.selfplay.players.engine import Engine
    from goleague.selfplay.players.searcher import Searcher
    from goleague.selfplay.search.batcher import LeafEvaluator

_MOVES_PER_POINT = 0.8
_OPENING_WORD = re.compile(r"([BW])\[([a-z])([a-z])\]|[^\s,;]+")


@dataclass(frozen=True)
class Go(Rules, Game):
    """Its fields are those of `Rules`. `coords` says how moves are numbered."""

    name = "go"
    version = 1
    first_side = BLACK
    has_margin = True
    has_sizes = True
    training_rules: ClassVar[Mapping[str, Any]] = {"size": 9}

    @classmethod
    def _complete(cls, rules: dict[str, Any]) -> dict[str, Any]:
        size = rules.get("size", MAX_SIZE)
        komi, suicide = rules.get("komi", default_komi(size)), rules.get("suicide", False)
        return rules | {"size": size, "komi": float(komi), "suicide": bool(suicide)}

    def with_handicap(self, stones: int, komi: float | None = None) -> "HandicapGo":
        komi = HANDICAP_KOMI if komi is None else float(komi)
        return HandicapGo(self.size, komi, self.ko, self.suicide, stones=stones)

    @property
    def max_moves(self) -> int:
        return self.move_cap

    @property
    def typical_moves(self) -> float:
        return _MOVES_PER_POINT * self.size**2

    @property
    def max_legal(self) -> int:
        return self.size**2 + 1

    @property
    def policy_size(self) -> int:
        return self.size**2 + 1

    @property
    def pass_move(self) -> int:
        return self.size**2

    @property
    def symmetries(self) -> NDArray[np.uint16]:
        return coords.symmetries(self.size)

    @property
    def search_constants(self) -> SearchConstants:
        return SearchConstants(
            dirichlet_alpha=0.03 * 361 / self.size**2,  # AlphaGo Zero's, scaled to the board.
            temperature_half_life=self.size,
            first_resignation=self.size**2 // 4,
            margin_scale=1.25 * self.size,
        )

    @property
    def kernels(self) -> "CompiledRules":
        from goleague.selfplay.games.go.rules.kernels import COMPILED_RULES

        return COMPILED_RULES

    def new_state(self, seed: int = 0) -> "GoState":
        from goleague.selfplay.games.go.rules.state import GoState

        return GoState(self, self.handicap, seed)

    def ending(self, position: Any) -> str:
        return "passes" if position["ended_at"] == position["move_count"] else "move cap"

    @classmethod
    def for_record(cls, record: GameRecord) -> Self:
        komi = None if record.komi is None else nearest_komi(record.komi)
        return cls.with_rules(size=record.size, komi=komi)

    def positions_of(self, record: GameRecord) -> NDArray[Any]:
        """A record from elsewhere need not keep to turns or to these rules."""
        from goleague.selfplay.games.go.rules.replay import positions_of

        return positions_of(self, record.moves, record.colours, record.setup)

    def varied_openings(
        self, line: Opening, seed: int, start: str | None = None
    ) -> Iterator[Opening]:
        return mirrored_openings(self.size, (*self.handicap, *line), seed)

    def parse_move(self, text: str) -> int:
        return coords.from_vertex(text, self.size)

    def format_move(self, move: int) -> str:
        return coords.to_vertex(move, self.size)

    def fingerprint(self, moves: NDArray[np.uint16]) -> int:
        return coords.fingerprint(moves, self.size)

    @classmethod
    def records(cls) -> "RecordFormat":
        from goleague.selfplay.games.go.records.sgf import Sgf

        return Sgf(cls.with_rules())

    @classmethod
    def default_baselines(cls) -> list[str]:
        return super().default_baselines() + ["gnugo@level=1"] * bool(find_program("gnugo"))

    @classmethod
    def player_options(cls) -> Mapping[str, Sequence[str]]:
        return players.OPTIONS

    def make_player(
        self, kind: str, options: Mapping[str, str], timeout: float, resigns: bool
    ) -> tuple[Any, dict[str, object]]:
        return players.make_player(self, kind, options, timeout, resigns)

    def customise_player(self, player: Any, options: Mapping[str, str]) -> Any:
        return players.with_patterns(player, options)

    @property
    def opening_moves(self) -> int:
        return self.size**2 // 4

    def parse_opening(self, text: str) -> Opening:
        """Read vertices as in `D4 C3`, or SGF's moves as in `B[dd];W[cc]`. A pass is refused."""
        moves: list[int] = []
        turns = "BW" if self.first_side == BLACK else "WB"
        for word in _OPENING_WORD.finditer(text):
            if not word[1]:
                moves.append(self.parse_move(word[0]))
                continue
            column, row = ord(word[2]) - ord("a"), ord(word[3]) - ord("a")
            if word[1] != turns[len(moves) % 2] or max(column, row) >= self.size:
                raise ValueError(f"{word[0]} is out of turn, or off the board")
            moves.append(row * self.size + column)
        if self.size**2 in moves:
            raise ValueError("an opening cannot have a pass")
        return tuple(moves)

    @classmethod
    def encoders(cls) -> Mapping[str, Encoder]:
        from goleague.selfplay.games.go.features.alphago import AlphaGoEncoder
        from goleague.selfplay.games.go.features.alphago_zero import AlphaGoZeroEncoder
        from goleague.selfplay.games.go.features.katago import KataGoEncoder
        from goleague.selfplay.games.go.features.plain import (
            PgxEncoder,
            SignedEncoder,
            StonesEncoder,
        )

        papers = AlphaGoZeroEncoder, KataGoEncoder, AlphaGoEncoder
        return {kind.name: kind() for kind in (*papers, PgxEncoder, SignedEncoder, StonesEncoder)}

    @classmethod
    def lacks_pass(cls, moves: int) -> bool:
        return math.isqrt(moves) ** 2 == moves

    @classmethod
    def custom_encoder(cls, function: Callable[[Any], Any]) -> Encoder:
        from goleague.selfplay.games.go.features.custom import FunctionEncoder

        return FunctionEncoder(function)

    @classmethod
    def network_formats(cls) -> Sequence[NetworkFormat]:
        return NETWORK_FORMATS

    def check_network(self, backend: "Backend") -> Diagnosis:
        from goleague.selfplay.games.go.conventions.diagnosis import diagnose

        return diagnose(backend, self)

    def engine_client(self, player: EnginePlayer) -> "Engine":
        from goleague.selfplay.games.go.protocol.gtp_client import GtpClient

        return GtpClient(player, self, self.handicap)

    def adjudicate(
        self,
        moves: Sequence[int],
        on_board: Termination,
        engines: Sequence[Any],
        referee: Player | None,
    ) -> Termination:
        from goleague.selfplay.games.go.referee import adjudicate

        return adjudicate(self, moves, on_board, engines, referee)

    def alphabeta(self, player: AlphaBetaPlayer, seed: int) -> "Searcher":
        from goleague.selfplay.games.go.classical.alphabeta import AlphaBeta

        return AlphaBeta(player, seed)

    def mixed_evaluator(self, mix: Mix, backend: "Backend | None") -> "LeafEvaluator":
        from goleague.selfplay.games.go.classical.mixing import MixedEvaluator

        return MixedEvaluator(mix, backend)


@dataclass(frozen=True, kw_only=True)
class HandicapGo(Go):
    """Go in which Black starts with GTP's fixed handicap, and White moves first.

    Komi is all that White gets. Nobody resigns, since White begins in what looks like a lost game.
    """

    first_side = WHITE

    stones: int

    def __post_init__(self) -> None:
        super().__post_init__()
        most = coords.most_star_points(self.size)
        if not most:
            raise LeagueError(
                f"{self.size}×{self.size} has no fixed handicap. Give a --size of 7 or more."
            )
        if not 2 <= self.stones <= most:
            board = f" on {self.size}×{self.size}" if most < 9 else ""
            raise LeagueError(
                f"The fixed handicaps{board} are of 2 to {most} stones, not {self.stones}. Give "
                "one of those, and adjust it with --komi."
            )

    def __str__(self) -> str:
        return f"{super().__str__()}, {self.stones} handicap stones"

    @property
    def rules(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Go.rule_names()}

    @property
    def handicap(self) -> tuple[int, ...]:
        points = coords.star_points(self.stones, self.size)
        return tuple(row * self.size + column for row, column in points)

    @property
    def search_constants(self) -> SearchConstants:
        return super().search_constants._replace(first_resignation=self.max_moves)

    def engine_client(self, player: EnginePlayer) -> "Engine":
        return super().engine_client(without_resignation(player))
