"""Shogi behind the Game interface."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.encoder import Encoder
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, Opening, SearchConstants
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.shogi import players
from goleague.selfplay.games.shogi.rules import notation
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from goleague.selfplay.players.specs import EnginePlayer

if TYPE_CHECKING:
    from goleague.selfplay.core.record_format import RecordFormat
    from goleague.selfplay.core.rules import CompiledRules
    from goleague.selfplay.games.shogi.rules.state import ShogiState
    from goleague.selfplay.networks.inference import Backend
    from goleague.selfplay.players.engine import Engine


@dataclass(frozen=True)
class Shogi(Game):
    """Shogi, in which sente is Black and gote is White.

    A side that can declare by the 27-point rule has won at once, since no policy has a place for
    that move. `notation` says how moves are numbered.
    """

    name = "shogi"
    version = 1
    first_side = BLACK
    has_draws = True
    start_notation = "SFEN"
    demo_visits = 32
    pawn_scale = 13.8  # Shogi programs usually take the chance as 1 / (1 + exp(-centipawns / 600)).
    adds_increment_first = True

    size: int = 9

    def __post_init__(self) -> None:
        if self.size != 9:
            raise LeagueError(f"size must be 9 for shogi, not {self.size}.", "Leave out --size.")

    def __str__(self) -> str:
        return "shogi"

    def with_handicap(self, stones: int, komi: float | None = None) -> Game:
        raise LeagueError(
            "A handicap in shogi is a starting position.",
            f"In place of --handicap, give --book and one of {', '.join(HANDICAPS)}.",
        )

    @property
    def max_moves(self) -> int:
        return notation.MAX_MOVES

    @property
    def typical_moves(self) -> float:
        return 120

    @property
    def max_legal(self) -> int:
        return notation.MAX_LEGAL

    @property
    def policy_size(self) -> int:
        return notation.POLICY_PLANES * notation.SQUARES

    @property
    def policy_targets(self) -> NDArray[Any]:
        from goleague.selfplay.games.shogi.rules.policy import policy_targets

        return policy_targets()

    @property
    def policy_groups(self) -> NDArray[Any]:
        from goleague.selfplay.games.shogi.rules.policy import policy_groups

        return policy_groups()

    @property
    def search_constants(self) -> SearchConstants:
        return SearchConstants(
            dirichlet_alpha=0.15,
            temperature_half_life=12,
            first_resignation=20,
            margin_scale=20.0,
            proves_mates=True,
        )

    @property
    def kernels(self) -> "CompiledRules":
        from goleague.selfplay.games.shogi.rules.kernels import COMPILED_RULES

        return COMPILED_RULES

    def new_state(self, seed: int = 0) -> "ShogiState":
        return self.state_at(None, seed)

    def state_at(self, start: str | None, seed: int = 0) -> "ShogiState":
        from goleague.selfplay.games.shogi.rules.state import ShogiState

        return ShogiState(start or notation.START_SFEN, seed)

    def normal_start(self, text: str) -> str | None:
        sfen = self.state_at(text.strip() or "-").sfen
        return None if sfen == notation.START_SFEN else sfen

    def first_mover(self, start: str | None) -> int:
        return WHITE if start and start.split()[1] == "w" else BLACK

    def named_book(self, name: str) -> list[str] | None:
        return [HANDICAPS[name]] if name in HANDICAPS else None

    def handicap_of(self, start: str | None) -> str | None:
        fields = (start or "").split()[:3]
        return next((name for name, sfen in HANDICAPS.items() if sfen.split()[:3] == fields), None)

    def ending(self, position: Any) -> str:
        return notation.ENDINGS[int(position["ending"])]

    def material(self, positions: NDArray[Any]) -> NDArray[Any]:
        from goleague.selfplay.games.shogi.rules.state import material_leads

        return material_leads(positions)

    def positions_of(self, record: GameRecord) -> NDArray[Any]:
        """A record from elsewhere may go on after a declaration that nobody made."""
        from goleague.selfplay.games.shogi.rules.state import positions_along

        return positions_along(record.start or notation.START_SFEN, record.moves)[:-1]

    def parse_move(self, text: str) -> int:
        return notation.parse_usi(text)

    def read_move(self, state: Any, text: str) -> int:
        from goleague.selfplay.games.shogi.records.western import read_move

        return read_move(state.board, text)

    def parse_opening(self, text: str) -> tuple[int, ...]:
        """The moves may be in USI's notation, or if they are legal in the Western one."""
        try:
            return super().parse_opening(text)
        except ValueError:
            from goleague.selfplay.games.shogi.records.western import parse_line
        return parse_line(text)

    def format_move(self, move: int) -> str:
        return notation.format_usi(move)

    @property
    def opening_moves(self) -> int:
        return 40

    def varied_openings(
        self, line: Opening, seed: int, start: str | None = None
    ) -> Iterator[Opening]:
        from goleague.selfplay.games.shogi.varied_openings import level_openings

        return level_openings(start or notation.START_SFEN, line, seed)

    @classmethod
    def records(cls) -> "RecordFormat":
        from goleague.selfplay.games.shogi.records.formats import Csa

        return Csa(cls())

    @classmethod
    def encoders(cls) -> Mapping[str, Encoder]:
        from goleague.selfplay.games.shogi.features.alphazero import ShogiAlphaZeroEncoder
        from goleague.selfplay.games.shogi.features.attacks import ShogiAttacksEncoder

        return {kind.name: kind() for kind in (ShogiAlphaZeroEncoder, ShogiAttacksEncoder)}

    @classmethod
    def training_inputs(cls) -> Mapping[str, str]:
        return {"katago": "attacks", "alphago": "attacks"}

    @classmethod
    def custom_encoder(cls, function: Callable[[Any], Any]) -> Encoder:
        from goleague.selfplay.games.shogi.features.custom import ShogiFunctionEncoder

        return ShogiFunctionEncoder(function)

    def check_network(self, backend: "Backend") -> Diagnosis:
        from goleague.selfplay.games.shogi.conventions.diagnosis import diagnose

        return diagnose(backend, self)

    @classmethod
    def default_baselines(cls) -> list[str]:
        return players.default_baselines()

    @classmethod
    def player_options(cls) -> Mapping[str, Sequence[str]]:
        return players.OPTIONS

    def make_player(
        self, kind: str, options: Mapping[str, str], timeout: float, resigns: bool
    ) -> tuple[Any, dict[str, object]]:
        return players.make_player(kind, timeout), {}

    def customise_player(self, player: Any, options: Mapping[str, str]) -> Any:
        return players.customised(player, options) if isinstance(player, EnginePlayer) else player

    @property
    def resigns_by_default(self) -> bool:
        """Draws are rare, but a weak side that is far ahead is still often mated first."""
        return False

    def engine_client(self, player: EnginePlayer) -> "Engine":
        from goleague.selfplay.games.shogi.protocol.usi_client import UsiClient

        return UsiClient(player, self)
