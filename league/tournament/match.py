"""`league match`: two players play to a verdict, with the colours swapped or at a handicap."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from goleague.league.config import NOT_FOR_MATCH, Settings, StopRule
from goleague.league.display.live import show_progress
from goleague.league.players.identity import short_id
from goleague.league.players.participant import Participant
from goleague.league.players.participant_list import ParticipantList, enter
from goleague.league.players.superseding import supersede
from goleague.league.progress import ProgressListener
from goleague.league.scheduling.match import MatchScheduler, MatchScore
from goleague.league.standings.played_settings import PlayedSettings, settings_of_match
from goleague.league.standings.warnings import (
    fault_warnings,
    handicap_warnings,
    repeat_warnings,
    unscored_warnings,
)
from goleague.league.store.handicap_books import handicaps_in
from goleague.league.store.reader import Reader, read_league
from goleague.league.store.repeats import SCORES
from goleague.league.store.schema import HANDICAP, MOVE, PLAYED, SUPERSEDED, restored_path
from goleague.league.store.writer import Writer
from goleague.league.tournament.openings import opening_text
from goleague.league.tournament.requested_players import RequestedPlayers, RequiredPlayer
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_config import Handicap
from goleague.ratings import RatingError
from goleague.ratings.head_to_head import Gate, Sprt, elo_of, spread_of
from goleague.ratings.normalised_elo import normalised_elo
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import SIDES
from goleague.selfplay.core.text_files import printable
from goleague.selfplay.core.validation import OneOf, check
from goleague.selfplay.networks.checkpoint_files import exists
from goleague.selfplay.networks.live_modules import TorchModule, player_text, takes_modules

_GAMES, _GATE_GAMES, _MAX_SPRT_GAMES = 100, 400, 100_000
_SPRT_MODELS = ("logistic", "normalised", "normalized")

_FromOpening: TypeAlias = tuple[int, int, bytes, str, str | None]
"""A game's round, the first player's side, its opening's moves, its winner and its start."""


class Wdl(NamedTuple):
    """One player's wins, draws and losses."""

    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class OpeningRecord:
    """The first player's results from one opening."""

    opening: str
    as_black: Wdl
    as_white: Wdl


@dataclass(frozen=True, kw_only=True)
class Match:
    """The result of a match, from the side of `a`. Elo is logistic, with errors over game pairs.

    At a handicap there are no pairs: errors are over games, and Elo is the gap that remains.
    """

    a: str
    b: str
    handicap: int = 0
    """The stones that `a`, as Black, had in every game."""
    verdict: str
    """`H1`, `H0` or `undecided`; `promote` or `reject`; `stronger`, `weaker` or `unclear`."""
    games: int
    wins: int
    draws: int
    losses: int
    as_black: Wdl
    as_white: Wdl
    by_colour: tuple[dict[str, Any], ...] = ()
    """For `a` and for `b`: `name`, `wins_as_black` and so on, as `Standings` has them."""
    endings: dict[str, int] = field(default_factory=dict)
    """How many of the games ended in each way, the commonest first."""
    openings: tuple[OpeningRecord, ...]
    """One for each `opening`, or line of the `book`, that was played."""
    pairs: tuple[int, ...]
    """How many pairs gave 0, 0.5, 1, 1.5 and 2 points. It is empty at a handicap."""
    score: float
    """The share of the points. Here and in all that follows, a repeated game adds no evidence."""
    elo: float
    se: float | None
    low: float | None
    high: float | None
    """The 95% interval. An end is None where the games set no limit."""
    los: float
    """The likelihood of superiority."""
    normalised_elo: float | None = None
    normalised_se: float | None = None
    """They are None if every pair had the same result."""
    llr: float | None
    llr_bounds: tuple[float, float] | None
    """The log-likelihood ratio of an SPRT, and the bounds at which it stops."""
    repeated: int
    varied: int
    """The games that started from openings of our own, because the players repeated theirs."""
    unknown: int
    """The games that were void, and played again, because the winner was in doubt."""
    warnings: tuple[str, ...]
    league: Path | None
    settings: PlayedSettings
    costs: tuple[dict[str, Any], ...] = ()
    """What the moves of `a` and of `b` cost: `name`, and the columns of `Standings` for it."""


@takes_modules
def match(
    a: str | TorchModule,
    b: str | TorchModule,
    settings: Settings | None = None,
    *,
    sprt: tuple[float, float] | None = None,
    alpha: float = 0.05,
    beta: float = 0.05,
    sprt_model: str = "logistic",
    gate: float | None = None,
    handicap: int = 0,
    quiet: bool = False,
) -> Match:
    """Play two PLAYERs against each other.

    `sprt` tests the gap (elo0, elo1) with the risks `alpha` and `beta`. The gap is in logistic Elo,
    unless `sprt_model` is `normalised`. `gate` promotes `a` if it takes more than that share of the
    points. Either stops once it is decided. The games are kept, and the match can be resumed, only
    if the settings have an `out`.

    With a `handicap`, `a` always has Black and that many stones, and White moves first. Komi is
    then 0.5 unless the settings give one, and White gets no other points for the stones.
    """
    texts, settings = [player_text(a), player_text(b)], settings or Settings()
    test = _test(sprt, alpha, beta, sprt_model, gate)
    settings.require_unset(NOT_FOR_MATCH, "A match")
    games = settings.games or (_MAX_SPRT_GAMES if sprt else _GATE_GAMES if gate else _GAMES)
    players = RequestedPlayers(required=[RequiredPlayer(text) for text in texts])
    folder = None if settings.out is None else Path(settings.out).expanduser()
    settings, stones = _with_handicap_apart(settings, handicap)
    with (
        show_progress(quiet) as listener,
        Tournament.open(settings, players, listener, folder, games, stones) as tournament,
    ):
        sides = _with_distinct_names(tournament.players, texts)
        _announce_test(test, games, tournament.config.seed, listener)
        if handicap:
            listener.choice("Handicap", f"{sides[0].name} has Black in every game; nobody resigns")
        tournament.label_command(
            name="match",
            arguments=[*texts, *_flags(test, games), *_handicap_flags(stones, settings)],
            players=[short_id(side.identity) for side in sides],
        )
        result = play_match(tournament, sides, games, test)
    return replace(result, league=folder)


def play_match(
    tournament: Tournament,
    sides: Sequence[Participant],
    games: int,
    test: Sprt | Gate | None = None,
) -> Match:
    """Play two checked players. Any games that the league has of these two count toward `games`."""
    store, listener = tournament.store, tournament.listener
    participants = enter(supersede(_with_stored_names(sides, store), store, listener), store)
    ids = participants.ids[0], participants.ids[1]
    game = tournament.config.game
    score = MatchScore(ids, games, test, not game.handicap, game.first_side - BLACK)
    score.record_all(tournament.counted_games())
    try:
        loop = tournament.play(
            participants,
            lambda current, history, _: MatchScheduler(current, history, score),
            stop=StopRule(games),
            summary=score.summary,
        )
    except KeyboardInterrupt:
        listener.note(f"So far: {score.summary()}")
        raise
    if not score.is_over:
        loop.require_two_players()
    return _result(score, participants, store.folder, game)


def _test(
    sprt: tuple[float, float] | None, alpha: float, beta: float, model: str, gate: float | None
) -> Sprt | Gate | None:
    is_normalised = check("sprt_model", model, Annotated[str, OneOf(_SPRT_MODELS)]) != "logistic"
    if sprt is None and is_normalised:
        raise LeagueError("--sprt-model is the unit of a test's bounds. Add --sprt ELO0 ELO1.")
    if sprt is not None and gate is not None:
        raise LeagueError("Give either --sprt or --gate: each has its own verdict.")
    if sprt is None and (alpha, beta) != (Sprt.alpha, Sprt.beta):
        raise LeagueError("--alpha and --beta are the risks of a test. Add --sprt ELO0 ELO1.")
    if sprt is not None and len(sprt) != 2:
        raise LeagueError("The SPRT needs two bounds, as in --sprt 0 35.")
    try:
        if sprt:
            return Sprt(*sprt, alpha, beta, is_normalised)
        return None if gate is None else Gate(gate)
    except RatingError as error:
        raise LeagueError(str(error)) from error


def _with_handicap_apart(settings: Settings, stones: int) -> tuple[Settings, Handicap | None]:
    """Take the komi out of the settings of a handicap match, since it is not the league's."""
    if not check("handicap", stones, int):
        return settings, None
    if settings.book:
        raise LeagueError(
            "A book has openings of even games. Leave out --book, or give White's first moves "
            "with --opening."
        )
    return replace(settings, komi=None), Handicap(stones, settings.komi)


def _handicap_flags(handicap: Handicap | None, settings: Settings) -> list[str]:
    """The komi and the openings are among them, since those of a settings file are ignored."""
    if not handicap:
        return []
    komi = [] if handicap.komi is None else [f"--komi={handicap.komi:g}"]
    openings = (f"--opening={moves}" for moves in settings.opening or ())
    return ["--handicap", str(handicap.stones), *komi, *openings]


def _flags(test: Sprt | Gate | None, games: int) -> list[str]:
    """Return the flags that ask for this match."""
    words: list[object] = ["--games", games]
    if isinstance(test, Sprt):
        words += "--sprt", test.elo0, test.elo1, "--alpha", test.alpha, "--beta", test.beta
        words += ["--sprt-model", "normalised"] * test.is_normalised
    elif isinstance(test, Gate):
        words += "--gate", test.share
    return list(map(str, words))


def _with_stored_names(sides: Sequence[Participant], store: Writer) -> list[Participant]:
    """Give each side the name that the league has for it, unless that is the other side's."""
    rows = {row["identity"]: row for row in store.rows_of_players() if row["role"] != SUPERSEDED}

    def with_stored_name(side: Participant) -> Participant:
        others = [other.name for other in sides if other.identity != side.identity]
        if not (row := rows.get(side.identity)) or row["name"] in others:
            return side
        is_in_place = not row["path"] or exists(Path(restored_path(row["path"], store.folder)))
        return replace(side, name=row["name"], keeps_stored_row=is_in_place)

    return list(map(with_stored_name, sides))


def _with_distinct_names(sides: Sequence[Participant], texts: Sequence[str]) -> list[Participant]:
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
        unit = "normalised" if test.is_normalised else "logistic"
        text = (
            f"SPRT of {test.elo0:g} against {test.elo1:g} {unit} Elo, with alpha {test.alpha:g} "
            f"and beta {test.beta:g}, in at most {text}"
        )
    elif isinstance(test, Gate):
        text = f"promotion above {100 * test.share:g}% of {text}, stopping once decided"
    listener.choice("Match", f"{text}; seed {seed}")


def _result(score: MatchScore, participants: ParticipantList, folder: Path, game: Game) -> Match:
    a, b = (participant.name for participant in participants.members)
    scores, spread = score.scores, spread_of(score.weighted_pairs)
    sides = {side.name: json.loads(side.identity) for side in participants.members}
    repeated, stones = len(scores) - score.distinct, len(game.handicap)
    with read_league(folder) as league:
        openings = _by_opening(_games_from_openings(league, score, game), score, game)
        if stones:
            unscored, faults = league.handicap_failures(score.ids, game)
        else:
            unscored, faults = league.unscored(score.ids), league.faults(score.ids)
        costs = league.costs(score.ids, HANDICAP if stones else PLAYED)
        endings = {} if stones else _endings(league, score)
        stored = league.settings()
        settings = settings_of_match(stored, sides, len(scores), game.rules, stones)
    sprt = score.test if isinstance(score.test, Sprt) else None
    comparison = (
        "stronger" if (spread.low or 0) > 0 else "weaker" if (spread.high or 0) < 0 else None
    )
    as_black, as_white = _wdl(score.scores_as(0)), _wdl(score.scores_as(1))
    normalised, normalised_se = normalised_elo(score.weighted_pairs) or (None, None)
    return Match(
        a=a,
        b=b,
        handicap=stones,
        verdict=score.verdict or ("undecided" if score.test else comparison or "unclear"),
        games=len(scores),
        **_wdl(scores)._asdict(),
        as_black=as_black,
        as_white=as_white,
        by_colour=(_colours(a, as_black, as_white), _colours(b, as_white[::-1], as_black[::-1])),
        endings=endings,
        openings=openings,
        pairs=() if stones else tuple(score.pairs),
        score=score.weighted_points / score.distinct,
        elo=elo_of(score.weighted_points, score.distinct),
        se=spread.se,
        low=spread.low,
        high=spread.high,
        los=spread.superiority,
        normalised_elo=normalised,
        normalised_se=normalised_se,
        llr=sprt.ratio(score.weighted_pairs) if sprt else None,
        llr_bounds=sprt.bounds if sprt else None,
        repeated=repeated,
        varied=score.varied,
        unknown=unscored,
        warnings=(
            *handicap_warnings(handicaps_in(stored)),
            *repeat_warnings(repeated, score.varied, len(scores)),
            *unscored_warnings(unscored),
            *fault_warnings(faults),
        ),
        league=folder,
        settings=settings,
        costs=tuple(row for name in (a, b) for row in costs.filter(name=name).to_dicts()),
    )


def _colours(name: str, as_black: Sequence[int], as_white: Sequence[int]) -> dict[str, Any]:
    counts = {
        f"{outcome}_as_{side}": count
        for side, record in zip(SIDES, (as_black, as_white), strict=True)
        for outcome, count in zip(Wdl._fields, record, strict=True)
    }
    return {"name": name} | counts


def _endings(league: Reader, score: MatchScore) -> dict[str, int]:
    counted = score.counted()
    games = league.endings(score.ids)
    return dict(Counter(ending for *game, ending in games if tuple(game) in counted).most_common())


def _games_from_openings(league: Reader, score: MatchScore, game: Game) -> Iterable[_FromOpening]:
    if not game.handicap:
        return league.by_opening(score.ids)
    games = [(it, line) for it, line in league.handicap_games(game) if it.pair == score.ids]
    return [(it.round, 0, line, it.winner, None) for it, line in games if line]


def _by_opening(
    rows: Iterable[_FromOpening], score: MatchScore, game: Game
) -> tuple[OpeningRecord, ...]:
    scores: dict[str, tuple[list[float], list[float]]] = {}
    counted = score.counted()
    for _, side, moves, winner, start in (row for row in rows if row[:2] in counted):
        line = np.frombuffer(moves or b"", MOVE)  # SQLite gives NULL for a game without a move.
        opening = opening_text(BookLine(tuple(line.tolist()), start), game)
        scores.setdefault(opening, ([], []))[side].append(abs(side - SCORES[winner]))
    return tuple(OpeningRecord(key, *map(_wdl, scores[key])) for key in sorted(scores))


def _wdl(scores: Sequence[float]) -> Wdl:
    return Wdl(*map(scores.count, (1, 0.5, 0)))
