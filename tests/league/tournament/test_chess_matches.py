"""Every command that plays, in chess, with real networks and Stockfish."""

import gzip
import shutil
import zipfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import chess
import chess.pgn
import pytest

from goleague import league
from goleague.league import Settings
from goleague.league.cli.match_results import print_match
from goleague.league.config import read_toml
from goleague.league.display.terminal import make_console
from goleague.league.store.reader import read_league
from goleague.league.tournament import engine_resources
from goleague.league.tournament.engine_resources import EngineNeeds
from goleague.selfplay import LeagueError
from goleague.selfplay.core import book as books
from goleague.selfplay.core.book import read_book
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.networks.architecture import Architecture
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.players.specs import EngineBudget, EnginePlayer, RandomPlayer
from support import missing, program, shared
from support.clusters import require_ray

CHESS = Chess()


@pytest.fixture(autouse=True)
def _with_stockfish():
    program("stockfish")


def maia(rating=1900):
    return str(shared("chess", "networks", f"maia-{rating}.pb.gz"))


def epd_book():
    return shared("chess", "openings", "book-2moves-v1-first200.epd")


def quick(**settings):
    return Settings(**{"workers": 1, "seed": 1, "out": "out", "max_moves": 3} | settings)


def stored_games(folder="out"):
    with read_league(folder) as store:
        return sorted(store.whole_games(), key=lambda game: (game["round"], game["white"]))


def test_a_match_plays_a_book_in_order_and_counts_by_colour_and_by_pair(capsys):
    path = shared("chess", "openings", "book-8moves-v3-first200.pgn")
    settings = quick(
        book=path, book_moves=6, book_order="sequential", book_start=3, games=5, max_moves=None
    )
    result = league.match("stockfish@nodes=1000", "random", settings, quiet=True)
    with path.open() as file:
        lines = [list(chess.pgn.read_game(file).mainline_moves())[:6] for _ in range(5)]
    games = stored_games()
    played = [[CHESS.format_move(it) for it in game["moves"][:6]] for game in games]
    assert played == [[move.uci() for move in lines[index]] for index in (2, 2, 3, 3, 4)]
    assert (result.as_white, result.as_black) == ((3, 0, 0), (2, 0, 0))
    assert (result.pairs, result.endings) == ((0, 0, 0, 0, 2), {"checkmate": 5})
    losses = [(row["losses_as_white"], row["losses_as_black"]) for row in result.by_colour]
    assert losses == [(0, 0), (2, 3)]
    print_match(make_console(), result)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["random", "As", "White", "0", "0", "2", "0.0%"] in rows
    assert "| random | 0 | 0 | 2 | 0 | 0 | 3 |" in " ".join(
        league.table(result, format="md").split()
    )


def test_positions_are_played_with_both_colours_and_bad_ones_are_counted(capfd):
    black_first = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
    mated = "rnb1kbnr/pppp1ppp/8/4p3/6Pq/5P2/PPPPP2P/RNBQKBNR w KQkq -"
    Path("book.epd").write_text(f'{black_first} id "x";\n{mated}\n8/8/8/8/8/8/8/8 w - -\n')
    result = league.match(maia(), "stockfish@nodes=50", quick(book="book.epd", games=2, visits=2))
    assert "1 with a position in which the game is over, 1 with a bad FEN" in capfd.readouterr().err
    assert [game["start"] for game in stored_games()] == [f"{black_first} 0 1"] * 2
    assert [it.opening for it in result.openings] == [f"{black_first} 0 1"]
    assert result.endings == {"move cap": 2}


def test_chess960_is_a_book_also_in_a_settings_file():
    Path("league.toml").write_text('book = "chess960"\nmax-moves = 3\nadjudicate-draw = "score=0"')
    settings = quick(**read_toml(Path("league.toml")), games=6)
    result = league.match("stockfish@nodes=50", "stockfish@nodes=100", settings, quiet=True)
    assert (len(result.openings), result.repeated) == (3, 0)
    boards = [chess.Board(it.opening, chess960=True) for it in result.openings]
    assert all(board.chess960_pos() is not None for board in boards)


def test_openings_are_moves_in_either_notation_or_a_position():
    fen = "4k3/8/8/8/8/8/4P3/4K3 b - - 0 7"
    settings = quick(game="chess", games=4, opening=["1. e4 c5", "e2e4 c7c5", f"{fen} moves e8d8"])
    result = league.match("random", "rollout@visits=2", settings, quiet=True)
    assert {it.opening for it in result.openings} == {"e2e4 c7c5", f"{fen} moves e8d8"}


def test_players_who_repeat_themselves_get_varied_openings():
    result = league.match("stockfish@nodes=50", "stockfish@nodes=99", quick(games=16), quiet=True)
    assert (result.repeated, result.varied) == (2, 12)


def test_a_league_remembers_its_game_clock_and_adjudication():
    Path("nets").mkdir()
    for rating in (1100, 1900):
        shutil.copy(maia(rating), "nets")
    first = quick(pool="nets", baseline=["stockfish"], games=2, tc="0.2+0.01", time_margin=3600.0)
    league.run(first, quiet=True)
    again = Settings(pool="nets", baseline=["stockfish"], games=6, workers=1, out="out")
    standings = league.run(again, quiet=True)
    assert (standings.games, len(standings.players), standings.settings.game) == (6, 3, "chess")
    assert (standings.settings.search["clock"], standings.settings.search["resign"]) == (0.2, 0)
    assert all(game["move_count"] - game["book_moves"] <= 6 for game in stored_games())


def test_scale_gives_a_network_and_an_engine_a_curve_each():
    settings = quick(games=12, schedule="round-robin")  # The adaptive one goes by measured times.
    scaling = league.scale([maia(), "stockfish"], settings, seconds=[0.002, 0.004], quiet=True)
    assert scaling.points["budget"].to_list() == [0.002, 0.004] * 2
    assert league.stored_scaling("out").points["player"].n_unique() == 2
    league.plot(scaling, "seconds.svg")
    assert Path("seconds.svg").stat().st_size


def test_an_engine_of_the_user_is_scaled_by_nodes():
    settings = quick(game="chess", engine={"mine": str(program("stockfish"))}, games=2, max_moves=1)
    scaling = league.scale("mine", settings, visits=[10, 100_001], quiet=True)
    assert scaling.points["name"].to_list() == ["mine@nodes=10", "mine@nodes=100001"]
    assert league.stored_scaling("out").points["player"].to_list() == ["mine"] * 2


def test_methods_are_compared():
    for run, rating in (("weak/0", 1100), ("weak/1", 1500), ("strong/0", 1900)):
        Path("runs", run).mkdir(parents=True)
        shutil.copy(maia(rating), f"runs/{run}/step_1.pb.gz")
    settings = quick(baseline=["none"], games=6, visits=1, book=epd_book(), schedule="round-robin")
    methods = league.compare("runs", settings, quiet=True).methods
    assert dict(methods.select("name", "runs").rows()) == {"weak": 2, "strong": 1}


def test_a_search_is_tuned():
    if not find_spec("botorch"):
        missing("botorch")
    settings = quick(game="chess", book="chess960")
    tuning = league.tune(
        "rollout@visits=4", settings, trials=2, trial_games=2, confirm=2, quiet=True
    )
    assert (len(tuning.trials), tuning.confirmation.endings) == (2, {"move cap": 2})


def test_an_evaluator_rates_a_model_by_its_own_game():
    settings = Settings(baseline=["stockfish@nodes=1"], visits=1, games=2, max_moves=3)
    with league.Evaluator("out", settings) as evaluator:
        for step in range(2):
            evaluator.submit(ResNet(CHESS, Architecture(1, 8, inputs="alphazero")), step)
    assert [rating.step for rating in evaluator.ratings] == [0, 1]
    assert league.rate("out").settings.game == "chess"


def test_ray_workers_play_chess_from_a_book():
    require_ray()
    settings = quick(ray="local", book=epd_book(), games=2, visits=2)
    assert league.match(maia(), "stockfish@nodes=50", settings, quiet=True).endings == {
        "move cap": 2
    }


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"game": "go", "size": 5}, "counted in points"),
        ({"referee": "random"}, "Leave out --referee"),
        ({"komi": 7.0}, "no rule komi"),
        ({"tc": "fast"}, "not a time control"),
        ({"book": "chess961"}, "does not exist"),
        ({"book_start": 2}, "Add --book"),
        ({"book": "chess960", "book_start": 961}, "has 960 openings"),
        ({"opening": ["e4 e4"]}, "--opening 'e4 e4'"),
        ({"opening": ["8/8/8 w"]}, "must be a FEN"),
    ],
)
def test_a_setting_that_does_not_suit_is_refused(settings, message):
    with pytest.raises(LeagueError, match=message):
        league.match("random", "rollout", quick(**{"game": "chess"} | settings), quiet=True)


def test_a_packed_book_reads_like_a_plain_one():
    Path("book.epd.gz").write_bytes(gzip.compress(epd_book().read_bytes()))
    with zipfile.ZipFile("book.epd.zip", "w") as archive:
        archive.write(epd_book(), "book.epd")
    plain = read_book(epd_book(), CHESS, 40).openings
    assert len(plain) == 200
    for path in ("book.epd.gz", "book.epd.zip", "."):
        assert read_book(Path(path), CHESS, 40).openings == plain


def test_of_a_large_book_a_part_is_taken_in_order_or_at_random(monkeypatch):
    whole = read_book(epd_book(), CHESS, 40).openings
    monkeypatch.setattr(books, "MAX_OPENINGS", 20)
    assert read_book(epd_book(), CHESS, 40, skip=50).openings == whole[50:70]
    assert read_book(epd_book(), CHESS, 40, skip=190).openings == whole[190:] + whole[:10]
    one, again, other = (read_book(epd_book(), CHESS, 40, seed=it).openings for it in (1, 1, 2))
    assert one == again != other
    assert len(set(one)) == 20
    assert 60 < sum(map(whole.index, one)) / 20 < 140


def test_engines_are_fitted_into_the_cores_and_the_memory(monkeypatch):
    memory, warnings = SimpleNamespace(available=8 << 30), []
    monkeypatch.setattr(engine_resources, "cores", lambda: 8)
    monkeypatch.setattr(engine_resources.psutil, "virtual_memory", lambda: memory)
    options = (("Threads", "4"), ("Hash", "896"))
    engine = EnginePlayer(("sf",), "sf", 60, budget=EngineBudget(seconds=1), options=options)
    needs, listener = EngineNeeds.of([engine, engine]), SimpleNamespace(warn=warnings.append)
    assert (needs.most_workers(), needs.games_a_worker(4, workers=2)) == (2, 2)
    needs.warn_of_shortage(2, 2, listener)
    assert not warnings
    needs.warn_of_shortage(3, 2, listener)
    assert ("12 threads" in warnings[0], "12.0 GB" in warnings[1]) == (True, True)
    assert EngineNeeds.of([RandomPlayer()]).games_a_worker(4, workers=100) == 4
