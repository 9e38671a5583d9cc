"""A repeated game adds no evidence."""

import random
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from goleague.league import Settings, games, match, rate, run
from goleague.league.bench import repeats
from goleague.league.bench.repeats import by_opening, simulated_match
from goleague.league.scheduling.match import MatchScore
from goleague.league.scheduling.varied_openings import VariedOpenings
from goleague.league.store.repeats import CountedGame
from goleague.league.store.writer import write_league
from goleague.ratings.head_to_head import Gate, Sprt
from goleague.selfplay import LeagueError
from goleague.selfplay.core.book_line import BookLine
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import symmetries
from goleague.selfplay.games.go.rules.state import GoState
from support import program

GNUGO = "gnugo --mode gtp --level 0 --chinese-rules --positional-superko --seed {}"


def seeded_engines(**options):
    program("gnugo")
    engines = {"a": GNUGO.format(1), "b": GNUGO.format(2)}
    return Settings(engine=engines, size=7, komi=8.5, workers=1, out="out", seed=1, **options)


def test_engines_with_fixed_seeds_get_varied_openings_in_pairs(capfd):
    result = match("a", "b", seeded_engines(games=24))
    assert "a and b repeat their games" in capfd.readouterr().err.replace("b and a", "a and b")
    assert (result.games, result.repeated, result.varied, result.openings) == (24, 2, 20, ())
    varied = games("out").filter(games("out")["varied_moves"] > 0)
    assert varied["book_moves"].equals(varied["varied_moves"])
    assert set(varied["round"].value_counts()["count"]) == {2}
    stored = len(games("out"))
    assert (match("a", "b", seeded_engines(games=24), quiet=True), len(games("out"))) == (
        result,
        stored,
    )


def test_a_league_varies_its_openings_to_reach_a_precision():
    standings = run(seeded_engines(precision=100), quiet=True)
    assert standings.precision <= 100
    assert min(standings.varied, standings.repeated) > 0
    assert any("start from varied openings" in warning for warning in standings.warnings)


def test_varied_moves_follow_an_opening_that_was_asked_for():
    result = match("a", "b", seeded_engines(games=12, opening=["D4"]), quiet=True)
    ((opening, as_black, as_white),) = (vars(it).values() for it in result.openings)
    assert (opening, sum(as_black), sum(as_white), result.varied) == ("D4", 6, 6, 8)


@pytest.mark.parametrize("test", [Sprt(0, 35), Gate(0.55)])
def test_two_games_played_again_and_again_decide_nothing(test):
    match_score = MatchScore((0, 1), 20, test)
    for round_ in range(31):
        match_score.record(CountedGame(0, 1, round_, "B", fingerprint=1))
        match_score.record(CountedGame(1, 0, round_, "W", fingerprint=2))
    assert (match_score.verdict, match_score.distinct, match_score.weighted_pairs) == (
        None,
        2,
        [0, 0, 0, 0, 1],
    )


@pytest.mark.parametrize("second", ["W", "draw"])
def test_stored_repeats_do_not_narrow_an_interval(second):
    def rated(name, rounds):
        with write_league(Path(name)) as store:
            a, b = store.save_players([{"name": n, "identity": f'{{"is": "{n}"}}'} for n in "ab"])
            game = {
                "source": "league",
                "size": 9,
                "ending": "passes",
                "move_count": 0,
                "moves": b"",
            }
            store.add_rows(
                [
                    game
                    | {"black": black, "white": white, "winner": winner, "round": round_}
                    | {"fingerprint": black}
                    for round_ in range(rounds)
                    for black, white, winner in ((a, b, "B"), (b, a, second))
                ]
            )
        return rate(name)

    once, often = rated("once", 1), rated("often", 31)
    assert often.players.drop("games").equals(once.players.drop("games"))
    assert (often.games, often.repeated, often.players["games"][0]) == (62, 60, 62)


@pytest.mark.parametrize(
    "is_wrong", [repeats.passes_sprt, repeats.misses_in_match, repeats.misses_in_league]
)
def test_equal_players_who_repeat_themselves_err_as_seldom_as_stated(is_wrong):
    assert 2 <= sum(map(is_wrong, range(150))) <= 14


def test_short_games_that_repeat_by_chance_bias_no_score():
    def score(seed):
        rng = random.Random(seed)

        def outcome(game):
            """The first player loses 30% of its games, always in the same quick way."""
            is_lost = rng.random() < 0.3
            winner = "BW"[is_lost == (game.pair == (0, 1))]
            return winner, hash(game.request.opening) if is_lost else rng.getrandbits(63)

        match_score = simulated_match(outcome, seed, 100)
        return match_score.weighted_points / match_score.distinct

    assert fmean(map(score, range(200))) == pytest.approx(0.7, abs=0.01)


def test_a_round_that_always_ends_in_doubt_gets_another_opening():
    usual = by_opening(0)

    def outcome(game):
        is_stuck = game.round == 20 and stuck.setdefault(0, game.request.opening)
        return (None, 0) if is_stuck == game.request.opening else usual(game)

    stuck = {}
    assert len(simulated_match(outcome, 0, 60).scores) == 60
    assert stuck


@pytest.mark.parametrize("size", [5, 6, 9, 19])
@pytest.mark.parametrize("line", [(), (12,), (6, 7, 11, 12)])
def test_varied_openings_are_legal_and_all_different(size, line):
    openings, boards = VariedOpenings(Go(size, 7), seed=size), []
    for moves in filter(None, (openings.after(BookLine(line), index) for index in range(300))):
        game = GoState(Go(size, 7))
        game.replay(np.array(line + moves))
        assert np.count_nonzero(game.stones) == len(line + moves)
        boards.append(min(map(bytes, game.stones.ravel()[symmetries(size)[:, :-1]])))
    assert len(set(boards)) == len(boards) >= (300 if size > 6 or not line else 0)


def test_running_out_of_openings_is_an_error():
    with pytest.raises(LeagueError, match="every varied opening on 5×5"):
        VariedOpenings(Go(5, 7), seed=0).alone(10**6)
