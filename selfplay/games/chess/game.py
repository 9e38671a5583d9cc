"""Chess behind the Game interface."""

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
from goleague.selfplay.core.network_format import NetworkFormat
from goleague.selfplay.games.chess import players
from goleague.selfplay.games.chess.networks.formats import NETWORK_FORMATS
from goleague.selfplay.games.chess.rules import notation
from goleague.selfplay.players.engine_settings import with_short_options
from goleague.selfplay.players.specs import EnginePlayer

if TYPE_CHECKING:
    from goleague.selfplay.core.record_format import RecordFormat
    from goleague.selfplay.core.rules import CompiledRules
    from goleague.selfplay.games.chess.rules.state import ChessState
    from goleague.selfplay.networks.inference import Backend
    from goleague.selfplay.players.engine import Engine


@dataclass(frozen=True)
class Chess(Game):
    """Chess and Chess960, which differ only in their starting positions.

    The third occurrence of a position and the hundredth quiet ply end a game at once, as between
    engines. `notation` says how moves are numbered.
    """

    name = "chess"
    version = 1
    first_side = WHITE
    has_draws = True
    start_notation = "FEN"
    demo_visits = 64  # With fewer, even a much stronger network often fails to give mate.

    size: int = 8

    def __post_init__(self) -> None:
        if self.size != 8:
            raise LeagueError(f"size must be 8 for chess, not {self.size}.", "Leave out --size.")

    def __str__(self) -> str:
        return "chess"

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
        return notation.POLICY_PLANES * 64

    @property
    def policy_targets(self) -> NDArray[Any]:
        from goleague.selfplay.games.chess.rules.policy import policy_targets

        return policy_targets()

    @property
    def search_constants(self) -> SearchConstants:
        return SearchConstants(
            dirichlet_alpha=0.3,
            temperature_half_life=12,
            first_resignation=20,
            margin_scale=4.0,
            proves_mates=True,
        )

    @property
    def kernels(self) -> "CompiledRules":
        from goleague.selfplay.games.chess.rules.kernels import COMPILED_RULES

        return COMPILED_RULES

    def new_state(self, seed: int = 0) -> "ChessState":
        return self.state_at(None, seed)

    def state_at(self, start: str | None, seed: int = 0) -> "ChessState":
        from goleague.selfplay.games.chess.rules.state import ChessState

        return ChessState(start or notation.START_FEN, seed)

    def normal_start(self, text: str) -> str | None:
        fen = self.state_at(text.strip() or "-").fen
        return None if fen == notation.START_FEN else fen

    def first_mover(self, start: str | None) -> int:
        return BLACK if start and start.split()[1] == "b" else WHITE

    def named_book(self, name: str) -> list[str] | None:
        from goleague.selfplay.games.chess.rules.fen import chess960_fen

        return list(map(chess960_fen, range(960))) if name == "chess960" else None

    def ending(self, position: Any) -> str:
        return notation.ENDINGS[int(position["ending"])]

    def material(self, positions: NDArray[Any]) -> NDArray[Any]:
        from goleague.selfplay.games.chess.rules.state import material_leads

        return material_leads(positions)

    def positions_of(self, record: GameRecord) -> NDArray[Any]:
        """A record from elsewhere may go on after a draw that nobody claimed."""
        from goleague.selfplay.games.chess.rules.state import positions_along

        return positions_along(record.start or notation.START_FEN, record.moves)[:-1]

    def parse_move(self, text: str) -> int:
        return notation.parse_uci(text)

    def read_move(self, state: Any, text: str) -> int:
        return int(state.read_move(text))

    def format_move(self, move: int) -> str:
        return notation.format_uci(move)

    def parse_opening(self, text: str) -> tuple[int, ...]:
        """The moves may be in SAN or in UCI's notation, and must be legal."""
        from goleague.selfplay.games.chess.records.san import parse_line

        return parse_line(text)

    @property
    def opening_moves(self) -> int:
        return 40

    def varied_openings(
        self, line: Opening, seed: int, start: str | None = None
    ) -> Iterator[Opening]:
        from goleague.selfplay.games.chess.varied_openings import level_openings

        return level_openings(start or notation.START_FEN, line, seed)

    @classmethod
    def records(cls) -> "RecordFormat":
        from goleague.selfplay.games.chess.records.pgn import Pgn

        return Pgn(cls())

    @classmethod
    def encoders(cls) -> Mapping[str, Encoder]:
        from goleague.selfplay.games.chess.features.alphazero import AlphaZeroEncoder
        from goleague.selfplay.games.chess.features.attacks import AttacksEncoder
        from goleague.selfplay.games.chess.features.lc0 import Lc0Encoder

        return {kind.name: kind() for kind in (AlphaZeroEncoder, AttacksEncoder, Lc0Encoder)}

    @classmethod
    def training_inputs(cls) -> Mapping[str, str]:
        return {"katago": "attacks", "alphago": "attacks"}

    @classmethod
    def custom_encoder(cls, function: Callable[[Any], Any]) -> Encoder:
        from goleague.selfplay.games.chess.features.custom import ChessFunctionEncoder

        return ChessFunctionEncoder(function)

    @classmethod
    def network_formats(cls) -> Sequence[NetworkFormat]:
        return NETWORK_FORMATS

    def check_network(self, backend: "Backend") -> Diagnosis:
        from goleague.selfplay.games.chess.conventions.diagnosis import diagnose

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
        return players.make_player(kind, options, timeout)

    def customise_player(self, player: Any, options: Mapping[str, str]) -> Any:
        is_engine = isinstance(player, EnginePlayer)
        return with_short_options(player, options) if is_engine else player

    def engine_client(self, player: EnginePlayer) -> "Engine":
        from goleague.selfplay.games.chess.protocol.uci_client import UciClient

        return UciClient(player, self)
