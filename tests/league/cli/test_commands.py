import json
import os
import pty
import re
import subprocess
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves

from goleague.league.bench import league as pool_benchmark
from goleague.league.bench.harness import Options
from goleague.league.bench.recipes import Terms, contest
from goleague.ratings.units import ELO
from goleague.selfplay import LeagueError
from support import B6, katago_network, missing, program
from support.leagues import (
    LEAGUE,
    assert_refused,
    league,
    league_json,
    make_pool,
    mock_command,
    save_network,
)
from support.records import command, command_json


def test_from_a_pool_to_ratings_games_and_sgf():
    make_pool(Path("checkpoints"), count=2)
    save_network(Path("checkpoints/[bold]x :smile:.safetensors"), seed=5, steps=900)
    program("gnugo")
    done = league("run", "--pool", "checkpoints/", "--visits", 4, "--games", 30)
    assert done.returncode == 0, done.stderr
    for phrase in (
        "5×5, komi 7.5",
        "from metadata (3)",
        "4 visits",
        "gnugo@level=1",
        "30/30 games",
    ):
        assert phrase in done.stderr
    for phrase in (
        "[bold]x :smile:",
        "relative to net0 = 0",
        "Halve the errors:    add --precision",
    ):
        assert phrase in done.stdout

    ratings = command_json("rate", "data/games/checkpoints", "--anchor", "random=500")
    players = {player["name"]: player for player in ratings["players"]}
    assert (ratings["games"], len(players), players["random"]["elo"]) == (30, 6, 500)
    assert players["net1"].keys() >= {"name", "elo", "se", "games", "group"}
    centred = command_json("rate", "checkpoints", "--anchor", "mean", "--no-colour-term")
    assert sum(p["elo"] for p in centred["players"] if p["role"] == "checkpoint") == pytest.approx(
        0, abs=1e-6
    )
    assert centred["groups"][0]["black_advantage"] is None

    listed = command_json("games", "checkpoints")
    assert listed[0].keys() >= {
        "id",
        "black",
        "white",
        "winner",
        "size",
        "komi",
        "handicap",
        "source",
    }
    assert len(command("games", "checkpoints").splitlines()) == 31
    assert command_json("export", "checkpoints", "--out", "games.sgf")["games"] == 30
    trees = sgf_grammar.parse_sgf_collection(Path("games.sgf").read_bytes())
    for row, tree in zip(listed, trees, strict=True):
        game = sgf.Sgf_game.from_coarse_game_tree(tree)
        board, moves = sgf_moves.get_setup_and_moves(game)
        for colour, point in moves:
            if point:
                board.play(*point, colour)
        assert (len(moves), game.get_winner()) == (row["moves"], row["winner"].lower())
    loaded = subprocess.run(
        [program("gnugo"), "-l", "games.sgf", "--score", "estimate"], check=False
    )
    assert loaded.returncode == 0


def test_flags_override_the_settings_file():
    Path("league.toml").write_text(
        'baseline = ["random", "rollout@visits=5"]\nsize = 5\ngames = 4\nkomi = 3'
    )
    assert command_json("run", "--games", 6, "--komi", 0, "--no-resign")["games"] == 6
    assert {(game["size"], game["komi"]) for game in command_json("games", "baselines")} == {(5, 0)}


def test_the_demo_draws_live_progress_in_a_terminal():
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    words = [*LEAGUE, "demo", "--no-dashboard", "--games", "12"]
    with subprocess.Popen(words, stderr=theirs, stdout=subprocess.PIPE, env=environment) as demo:
        os.close(theirs)
        screen = b""
        with os.fdopen(ours, "rb", buffering=0) as terminal:
            try:
                while chunk := terminal.read(4096):
                    screen += chunk
            except OSError:  # How Linux says that the other end has closed.
                pass
        assert b"league run --pool checkpoints/" in demo.stdout.read()
    assert demo.returncode == 0
    for phrase in (b"in play", b"games/s", b"95% interval"):
        assert phrase in screen


def test_eval_reports_for_the_side_to_move():
    opinion = command_json(
        "eval", katago_network(B6), "--size", 9, "--komi", 7, "--moves", "E5 A1 pass"
    )
    assert (opinion["to_play"], len(opinion["policy"])) == ("W", 80)
    text = command("eval", katago_network(B6), "--size", 9, "--moves", "E5 A1")
    assert text.startswith("Black is to play and wins 9")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("run", "--pool"),
        ("run --pool absent", "absent does not exist"),
        ("run --pool . --size 25", "from 5 to 19"),
        ("run --baseline pachi", "'pachi'"),
        ("run --engine gnugo", "NAME=COMMAND"),
        ("run --pool . --engine-template mine", "{checkpoint}"),
        ("run --config absent.toml", "absent.toml"),
        ("run --baseline random --baseline rollout --out /dev/null/x", "--out"),
        ("run --pool . --precision 0", "precision must be from 1"),
        ("run --baseline random --book absent.sgf", "absent.sgf does not exist"),
        ("run --watch", "--pool DIR"),
        ("match random pachi", "'pachi'"),
        ("match random rollout --sprt 5 0", "ELO0 below ELO1"),
        ("match random rollout --gate 55", "--gate 0.55"),
        ("scale random", "--baseline"),
        ("scale rollout --visits 2,many", "'2,many'"),
        ("rate absent.csv", "absent.csv cannot be read"),
        ("rate absent", "not a league"),
        ("rate absent --anchor best", "NAME=ELO"),
        ("bench speed", "one of match, strength"),
        ("games .", "not a league"),
        ("eval absent.bin.gz", "absent.bin.gz: it cannot be read"),
    ],
)
def test_bad_input_gets_a_plain_error_and_leaves_nothing_behind(arguments, phrase):
    with pytest.raises(LeagueError, match=re.escape(phrase)):
        command(*arguments.split())
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("flag", "phrase"),
    [("--device=cuda:99", "--device auto"), ("--loader=absent:f", "cannot import")],
)
def test_what_only_a_worker_can_find_out_is_a_plain_error_too(flag, phrase):
    assert_refused(league("run", "--pool", make_pool(Path("pool")), flag), phrase)


@pytest.mark.parametrize("name", ["match", "inference", "workers"])
def test_a_benchmark_reports_its_ratio(name):
    network = save_network(Path("net.safetensors")) if name == "workers" else katago_network(B6)
    ask = command_json if name == "workers" else league_json  # Its ratio needs no CPU times.
    report = ask("bench", name, "--network", network, "--size", 5, "--games", 2)
    assert report["ratio"] == min(case["ours"] / case["theirs"] for case in report["cases"]) > 0


def test_the_strength_benchmark_plays_at_equal_visits_and_then_at_equal_time():
    report = league_json("bench", "strength", "--size", 5, "--games", 2)
    even, timed = (case["details"] for case in report["cases"])
    assert even["our_visits"] == 32
    assert timed["our_visits"] == max(1, int(32 / even["our_cpu_time_over_theirs"]))


def test_the_league_benchmark_rates_a_pool_with_both_programs(monkeypatch):
    monkeypatch.setattr(pool_benchmark, "_CHECKPOINTS", 3)
    (case,) = pool_benchmark.measure(Options([katago_network(B6)], [5], 6, False))
    assert case.details["measured_our_games"] == 6
    assert case.details["measured_their_moves_a_game"] > 2


def test_a_round_robin_of_two_equals_needs_the_games_of_a_fair_coin():
    """Each is half their gap from the mean, and the gap's variance is 4 / games, in logits."""
    games = pool_benchmark.round_robin_games(np.zeros(2), error=ELO / 10)
    assert games == pytest.approx(100, rel=0.01)


def test_the_board_benchmark_runs_both_peers():
    if not all(map(find_spec, ["pyspiel", "mctx", "pgx"])):
        missing("the bench extra")
    cases = league_json("bench", "board", "--size", 5, "--games", 4, "--seconds", 0.1)["cases"]
    assert [case["peer"] for case in cases] == ["OpenSpiel", "mctx with pgx"]
    assert all(case["ours"] > 0 and case["theirs"] > 0 for case in cases)


def test_a_gate_answers_a_training_script_by_its_exit_code():
    rules = ["--size", 5, "--komi", 24, "--workers", 1, "--gate", 0.55, "--games", 20]
    engines = ["--engine", f"quitter={mock_command('resign')}"]
    promoted = league("match", "random", "quitter", *engines, *rules)
    assert promoted.returncode == 0, promoted.stderr
    for phrase in ("As Black", "Likelihood of superiority", "Verdict: promote random."):
        assert phrase in promoted.stdout
    rejected = league("match", "quitter", "random", *engines, *rules, "--json")
    report = json.loads(rejected.stdout)
    assert (rejected.returncode, report["verdict"]) == (3, "reject")
    assert (report["wins"], report["draws"], report["losses"] < 20) == (0, 0, True)
    assert (report["elo"] < 0, report["low"]) == (True, None)
    assert report["as_white"] == report["as_black"]
    assert not list(Path().iterdir())


def test_scale_prints_a_curve_and_its_slope():
    text = command("scale", "rollout", "--visits=2,8", "--visits=32", "--size=5", "--games=24")
    assert re.search(r"rollout: -?[\d,]+ ± [\d,]+ Elo per doubling of visits", text)
    assert len(command_json("games", "rollout-by-visits")) == 24


def test_rate_shows_and_writes_its_extras():
    rows = [f"step{a},step{b},{w}" for a, b in permutations(range(4), 2) for w in "BBW"]
    Path("a.csv").write_text("\n".join(["black,white,result", *rows]))
    done = league("rate", "a.csv", "--cross-table", "--nash", "--trend", "--out", "elo.csv")
    for phrase in ("50/50", "Nash", "25%", "do not gate on it", "Strongest confidently rated"):
        assert phrase in done.stdout
    assert "nash_average" in Path("elo.csv").read_text().splitlines()[0]
    assert len(command_json("rate", "a.csv", "--cross-table")["cross_table"]) == 12
    assert_refused(league("rate", "a.csv", "--out", "./a.csv"), "would be lost")


@pytest.mark.parametrize(
    "arguments",
    [
        "schedule --games 400 --repetitions 2",
        "sprt --repetitions 2",
        "repeats --repetitions 10",
        "fit --games 5000",
        "coordinator --games 500",
        "import --games 20",
        "joseki --games 40",
    ],
)
def test_a_benchmark_without_play_reports_its_ratio(arguments):
    if arguments.startswith("fit") and not find_spec("choix"):
        missing("the bench extra")
    report = command_json("bench", *arguments.split())
    worst = max if arguments.startswith(("sprt", "repeats")) else min
    assert report["ratio"] == worst(case["ours"] / case["theirs"] for case in report["cases"])


def test_the_recipes_benchmark_trains_both_and_rates_them():
    rival = {"rival": "--recipe alphazero --visits 2"}
    (case,) = contest(rival, Terms(5, 2.5, seconds=1), Options([], [], games=12, float32=False))
    assert case.ratio == pytest.approx(10 ** (case.details["elo_ahead"] / 400))
    assert min(case.details["our_games"], case.details["their_games"]) >= 32


def test_a_table_prints_in_an_ascii_locale():
    Path("a.csv").write_text("black,white,result\nZoë,b,B\n")
    done = league("rate", "a.csv", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "Zo\\xeb" in done.stdout) == (0, True)
