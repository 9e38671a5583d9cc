"""`league match`: two players, in colour-swapped pairs, and a verdict."""

import random
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from goleague.league.config import RUN_ONLY, Settings
from goleague.league.display.live import show_progress
from goleague.league.players.participant import Participant, check_notation
from goleague.league.players.participant_list import ParticipantList, announce, enter
from goleague.league.players.pool import Pool
from goleague.league.players.superseding import supersede
from goleague.league.progress import ProgressListener
from goleague.league.scheduling.league_dispatcher import GameSetup
from goleague.league.scheduling.match import MatchScheduler, MatchScore
from goleague.league.standings.warnings import doubt_warnings, fault_warnings, repeat_warnings
from goleague.league.store.reader import read_league
from goleague.league.store.repeats import SCORES
from goleague.league.store.schema import MOVE, SUPERSEDED, restored_path
from goleague.league.store.writer import Writer
from goleague.league.tournament.defaults import with_budgets, with_search
from goleague.league.tournament.player_checks import open_book
from goleague.league.tournament.stored_settings import recall, to_remember
from goleague.league.tournament.tournament import Tournament, open_tournament
from goleague.ratings import RatingError
from goleague.ratings.head_to_head import Gate, Sprt, elo_of, spread_of
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.text_files import printable
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.networks.checkpoint_files import exists

_GAMES, _GATE_GAMES, _MOST_SPRT_GAMES = 100, 400, 100_000


class Wdl(NamedTuple):
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class OpeningRecord:
    opening: str
    as_black: Wdl
    as_white: Wdl


@dataclass(frozen=True, kw_only=True)
class Match:
    """All is from the side of `a`. Elo is logistic, and errors are taken over pairs of games."""

    a: str
    b: str
    verdict: str
    """`H1`, `H0` or `undecided`; `promote` or `reject`; `stronger`, `weaker` or `unclear`."""
    games: int
    wins: int
    draws: int
    losses: int
    as_black: Wdl
    as_white: Wdl
    openings: tuple[OpeningRecord, ...]
    """One for each `opening`, or line of the `book`, that was played."""
    pairs: tuple[int, ...]
    """How many pairs gave 0, 0.5, 1, 1.5 and 2 points."""
    score: float
    """Here and in all that follows, a repeated game adds no evidence."""
    elo: float
    se: float | None
    low: float | None
    high: float | None
    """The 95% interval. An end is None where the games set no limit."""
    los: float
    """The likelihood of superiority."""
    llr: float | None
    llr_bounds: tuple[float, float] | None
    """Of an SPRT."""
    repeated: int
    varied: int
    """The games that started from openings of our own, because the players repeated theirs."""
    unknown: int
    """The games that were void, and played again, because the winner was in doubt."""
    warnings: tuple[str, ...]
    league: Path | None


def match(
    a: str,
    b: str,
    settings: Settings | None = None,
    *,
    sprt: tuple[float, float] | None = None,
    alpha: float = 0.05,
    beta: float = 0.05,
    gate: float | None = None,
    quiet: bool = False,
) -> Match:
    """Play two PLAYERs against each other.

    `sprt` tests the gap (elo0, elo1) with the risks `alpha` and `beta`. `gate` promotes `a` if it
    takes more than that share of the points. Either stops once it is decided. The games are kept,
    and the match can be resumed, only if the settings have an `out`.
    """
    players, settings = [str(a), str(b)], settings or Settings()
    test = _test(sprt, alpha, beta, gate)
    settings.require_unset([*RUN_ONLY, "baseline", "precision", "schedule"], "A match")
    check_notation(players, settings)
    games = settings.games or (_MOST_SPRT_GAMES if sprt else _GATE_GAMES if gate else _GAMES)
    with (
        show_progress(quiet) as listener,
        _folder(settings) as folder,
        open_tournament(folder, settings.ray, listener) as tournament,
    ):
        ring = Ring(tournament, players, replace(settings, out=folder), games)
        ring.announce(sides := _told_apart(ring.sides, players))
        _announce_test(test, games, ring.seed, listener)
        result = ring.play(sides, games, listener, test)
    return result if settings.out is not None else replace(result, league=None)


def _test(
    sprt: tuple[float, float] | None, alpha: float, beta: float, gate: float | None
) -> Sprt | Gate | None:
    if sprt is not None and gate is not None:
        raise LeagueError("Give either --sprt or --gate: each has its own verdict.")
    if sprt is None and (alpha, beta) != (Sprt.alpha, Sprt.beta):
        raise LeagueError("--alpha and --beta are the risks of a test. Add --sprt ELO0 ELO1.")
    if sprt is not None and len(sprt) != 2:
        raise LeagueError("The SPRT needs two bounds, as in --sprt 0 35.")
    try:
        return Sprt(*sprt, alpha, beta) if sprt else None if gate is None else Gate(gate)
    except RatingError as error:
        raise LeagueError(str(error)) from error


@contextmanager
def _folder(settings: Settings) -> Iterator[Path]:
    if settings.out is not None:
        yield Path(settings.out).expanduser()
    else:
        with tempfile.TemporaryDirectory(prefix="league-match-") as folder:
            yield Path(folder)


class Ring:
    """Two players made ready in a tournament, where any two can then meet under the same terms."""

    def __init__(
        self, tournament: Tournament, players: Sequence[str], settings: Settings, games: int
    ) -> None:
        """By default there are workers for so many `games`."""
        store, self.tournament = tournament.store, tournament
        settings = recall(replace(settings, games=games), Pool([], {}), store)
        tournament.hire(settings)
        self.rules, ready = tournament.cast(players, settings)
        self._book = open_book(settings, self.rules, tournament.crew, tournament.listener)
        self._referee = tournament.referee(self.rules, settings)
        self.settings = with_search(settings, ready, budget=None)
        # A league that exists keeps its own settings.
        known = store.settings() if store.counted else {}
        store.remember(to_remember(replace(self.settings, games=None), self.rules) | known)
        self.sides, self.seed = with_budgets(ready, self.settings), self.settings.seed or 0

    def announce(self, sides: Sequence[Participant]) -> None:
        announce(self._line_up(sides), self.rules, self.tournament.listener)

    def play(
        self,
        sides: Sequence[Participant],
        games: int,
        listener: ProgressListener,
        test: Sprt | Gate | None = None,
    ) -> Match:
        """Any games that the league has of these two count toward the total."""
        lineup, tournament = (
            self._line_up(sides),
            replace(self.tournament, listener=listener),
        )
        sheet = MatchScore((lineup.ids[0], lineup.ids[1]), games, test)
        sheet.record_all(tournament.store.rounds())
        play = tournament.stage(
            lineup,
            replace(self.settings, games=games),
            sheet.summary,
            GameSetup(
                self.rules,
                self.seed,
                random.Random(self.seed).sample(self._book, len(self._book)),
                self._referee,
            ),
            lambda now, ledger, _: MatchScheduler(now, ledger, sheet),
        )
        try:
            play.to_the_end()
        except KeyboardInterrupt:
            listener.note(f"So far: {sheet.summary()}")
            raise
        if not sheet.is_over:
            play.require_two_left()
        return _report(sheet, lineup, tournament.store.folder, self.rules.size)

    def _line_up(self, sides: Sequence[Participant]) -> ParticipantList:
        store = self.tournament.store
        sides = supersede(_as_guests(sides, store), store, self.tournament.listener)
        return enter(sides, store)


def _as_guests(sides: Sequence[Participant], store: Writer) -> list[Participant]:
    """Each under the name that the league has for it, unless that now means the other."""
    rows = {row["identity"]: row for row in store.rows_of_players() if row["role"] != SUPERSEDED}

    def as_guest(side: Participant) -> Participant:
        others = [other.name for other in sides if other.identity != side.identity]
        if not (row := rows.get(side.identity)) or row["name"] in others:
            return side
        is_in_place = not row["path"] or exists(Path(restored_path(row["path"], store.folder)))
        return replace(side, name=row["name"], is_guest=is_in_place)

    return list(map(as_guest, sides))


def _told_apart(sides: Sequence[Participant], texts: Sequence[str]) -> list[Participant]:
    a, b = sides
    if a.identity == b.identity:
        return [a, replace(b, name=f"{b.name} (copy)", is_copy=True)]
    if a.name == b.name:
        return [replace(a, name=printable(texts[0])), replace(b, name=printable(texts[1]))]
    return [a, b]


def _announce_test(
    test: Sprt | Gate | None, games: int, seed: int, listener: ProgressListener
) -> None:
    text = f"{games:,} games"
    if isinstance(test, Sprt):
        text = (
            f"SPRT of {test.elo0:g} against {test.elo1:g} logistic Elo, with alpha {test.alpha:g} "
            f"and beta {test.beta:g}, in at most {text}"
        )
    elif isinstance(test, Gate):
        text = f"promotion above {100 * test.share:g}% of {text}, stopping once decided"
    listener.choice("Match", f"{text}; seed {seed}")


def _report(sheet: MatchScore, lineup: ParticipantList, folder: Path, size: int) -> Match:
    a, b = (participant.name for participant in lineup.members)
    scores, spread = sheet.scores, spread_of(sheet.weighted_pairs)
    with read_league(folder) as league:
        openings = _by_opening(league.by_opening(sheet.ids), sheet, size)
        doubts, repeated = league.doubts(sheet.ids), len(scores) - sheet.distinct
        faults = [fault for fault in league.faults() if fault[0] in (a, b)]
    sprt = sheet.test if isinstance(sheet.test, Sprt) else None
    leaning = "stronger" if (spread.low or 0) > 0 else "weaker" if (spread.high or 0) < 0 else None
    return Match(
        a=a,
        b=b,
        verdict=sheet.verdict or ("undecided" if sheet.test else leaning or "unclear"),
        games=len(scores),
        **_record(scores)._asdict(),
        as_black=_record(scores[::2]),
        as_white=_record(scores[1::2]),
        openings=openings,
        pairs=tuple(sheet.pairs),
        score=sheet.weighted_points / sheet.distinct,
        elo=elo_of(sheet.weighted_points, sheet.distinct),
        se=spread.se,
        low=spread.low,
        high=spread.high,
        los=spread.superiority,
        llr=sprt.ratio(sheet.weighted_pairs) if sprt else None,
        llr_bounds=sprt.bounds if sprt else None,
        repeated=repeated,
        varied=sheet.varied,
        unknown=doubts,
        warnings=(
            *repeat_warnings(repeated, sheet.varied, len(scores)),
            *doubt_warnings(doubts),
            *fault_warnings(faults),
        ),
        league=folder,
    )


def _by_opening(
    games: Iterable[tuple[int, int, bytes, str]], sheet: MatchScore, size: int
) -> tuple[OpeningRecord, ...]:
    scores: dict[str, tuple[list[float], list[float]]] = {}
    counted = {(sheet.rounds[game // 2], game % 2) for game in range(len(sheet.scores))}
    for _, seat, moves, winner in (game for game in games if game[:2] in counted):
        opening = " ".join(to_vertex(move, size) for move in np.frombuffer(moves, MOVE).tolist())
        scores.setdefault(opening, ([], []))[seat].append(abs(seat - SCORES[winner]))
    return tuple(OpeningRecord(key, *map(_record, scores[key])) for key in sorted(scores))


def _record(scores: Sequence[float]) -> Wdl:
    return Wdl(*map(scores.count, (1, 0.5, 0)))
