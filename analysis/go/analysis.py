"""Go behind the GameAnalysis interface."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from goleague.analysis.corpus import Corpus
from goleague.analysis.diagram import Diagram
from goleague.analysis.game_analysis import GameAnalysis
from goleague.analysis.go import diagrams, keys, names
from goleague.analysis.go.notable import GoNotableFinder
from goleague.analysis.go.style import measure_style
from goleague.analysis.go.tokenizer import SMALLEST_WITH_CORNERS, GoTokenizer
from goleague.analysis.replay import Replay
from goleague.analysis.style import Style
from goleague.analysis.tokenizer import Tokenizer
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array, GameRecord
from goleague.selfplay.core.packed_games import PackedGames
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import HANDICAP_KOMI, nearest_komi


class GoAnalysis(GameAnalysis):
    """Only the members that replay games load Numba, and each does so when it is called."""

    game: Go
    example_line = "E5 C3"
    has_joseki = has_style = True
    notable_finder = GoNotableFinder

    @property
    def symmetries(self) -> Array:
        return self.game.symmetries

    def diagram(
        self, record: GameRecord, labels: Mapping[int, str], heat: Mapping[int, float]
    ) -> Diagram:
        return diagrams.position_diagram(record, labels, heat)

    def diagrams(self, record: GameRecord) -> Iterator[Diagram]:
        return diagrams.game_diagrams(record)

    def line_diagram(
        self, key: str, start: GameRecord | None = None, is_corner: bool = False
    ) -> Diagram:
        size = self.game.size
        board = diagrams.empty_board(size, size // 2 if is_corner else size, start is not None)
        start = start or GameRecord.of(self.game)
        return diagrams.numbered_diagram(board, start, *self.read_line(key))

    def read_line(self, text: str, turn: int | None = None) -> tuple[list[int], list[int]]:
        return keys.parse_line(text, self.game.size, turn or BLACK)

    def line_key(self, moves: Sequence[int], colours: Sequence[int]) -> str:
        return keys.to_key(moves, colours, self.game.size)

    def line_text(self, key: str, turn: int | None = None) -> str:
        return keys.key_as_vertices(key, self.game.size, turn or BLACK)

    def tokenizer(self, in_corners: bool) -> GoTokenizer:
        """On a small board, whole-board lines take the place of corner sequences."""
        return GoTokenizer(self.game, in_corners and self.game.size >= SMALLEST_WITH_CORNERS)

    def tokens_of(self, line: str, tokenizer: Tokenizer) -> Array:
        tokens = super().tokens_of(line, tokenizer)
        if len(tokens) < len(self.read_line(line)[0]):
            reach = self.game.size // 2
            raise LeagueError(
                f"{line[:60]!r} does not stay in one {reach}×{reach} corner.",
                "`league openings` takes lines on the whole board.",
            )
        return tokens

    def named_lines(self, tokenizer: Tokenizer) -> dict[str, Array]:
        return names.joseki_within(self.game.size // 2) if tokenizer.is_corner else {}

    def formations(self, openings: Array) -> Iterator[tuple[str, Array, Array]]:
        return names.formations(openings) if self.game.size == names.SIZE else iter(())

    def game_of(self, record: GameRecord) -> Go:
        if record.komi is not None:
            return replace(self.game, komi=nearest_komi(record.komi))
        return replace(self.game, komi=HANDICAP_KOMI) if record.handicap else self.game

    def replay(self, record: GameRecord, source: str) -> Replay:
        from goleague.analysis.go.replay import GoReplay

        return GoReplay(self.game, record, self.symmetries, source)

    def can_replay(self, games: PackedGames) -> Array:
        from goleague.selfplay.games.go.rules.replay import replay

        return np.concatenate([replay(part)[1] == 0 for _, part in games.parts()])

    def style(self, corpus: Corpus) -> Style:
        return measure_style(corpus)
