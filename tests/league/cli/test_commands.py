"""The commands, run as a user runs them."""

import json
import os
import pty
import re
import subprocess
from itertools import permutations
from pathlib import Path

import pytest
from sgfmill import sgf, sgf_grammar, sgf_moves

from goleague.league.tournament.demo import SERIES
from goleague.selfplay import LeagueError
from support import B6, katago_network, program
from support.leagues import (
    LEAGUE,
    assert_refused,
    league,
    make_pool,
    mock_command,
    save_network,
)
from support.records import command, command_json


def test_a_pool_is_rated_and_its_games_are_listed_and_exported():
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
            except OSError:  # Linux raises this when the other end has closed.
                pass
        assert b"league run --pool checkpoints/" in demo.stdout.read()
    assert demo.returncode == 0
    for phrase in (b"in play", b"games/s", b"95% interval"):
        assert phrase in screen


def test_eval_reports_for_the_side_to_move():
    evaluation = command_json(
        "eval", katago_network(B6), "--size", 9, "--komi", 7, "--moves", "E5 A1 pass"
    )
    assert (evaluation["to_play"], len(evaluation["policy"])) == ("W", 80)
    text = command("eval", katago_network(B6), "--size", 9, "--moves", "E5 A1")
    assert text.startswith("Black is to play and wins 9")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ("run", "--pool"),
        ("run --pool absent", "absent does not exist"),
        ("run --baseline random --baseline rollout --size 25", "from 5 to 19"),
        ("run --pool SERIES --size 25", "from 5 to 19"),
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
        ("bench speed", "one of match, pool"),
        ("games .", "not a league"),
        ("eval absent.bin.gz", "absent.bin.gz: it cannot be read"),
    ],
)
def test_bad_input_gets_a_plain_error_and_leaves_nothing_behind(arguments, phrase):
    with pytest.raises(LeagueError, match=re.escape(phrase)):
        command(*(SERIES if word == "SERIES" else word for word in arguments.split()))
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("flag", "phrase"),
    [("--device=cuda:99", "--device auto"), ("--loader=absent:f", "cannot import")],
)
def test_what_only_a_worker_can_find_out_is_a_plain_error_too(flag, phrase):
    assert_refused(league("run", "--pool", make_pool(Path("pool")), flag), phrase)


def test_the_exit_status_of_a_gate_gives_its_verdict():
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


def test_a_table_prints_in_an_ascii_locale():
    Path("a.csv").write_text("black,white,result\nZoë,b,B\n")
    done = league("rate", "a.csv", env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, "Zo\\xeb" in done.stdout) == (0, True)


def test_game_selects_another_game_for_training_play_and_import():
    Path("league.toml").write_text('game = "tictactoe"\n[train]\nblocks = 1\nchannels = 8')
    text = command("train", "--games", 8, "--generation", 8, "--visits", 4, "--workers", 1)
    assert "league run --pool checkpoints\n" in text
    Path("league.toml").unlink()

    flags = ["--game", "tictactoe", "--games", 4, "--workers", 1, "--out", "played"]
    assert command_json("match", "random", "rollout@visits=8", *flags)["league"] == "played"
    played = command_json("games", "played")
    assert {game["size"] for game in played} == {3}

    command("export", "played", "--out", "records")
    imported = command_json("import", "records", "--game", "tictactoe", "--out", "copy")
    assert imported["imported"] + imported["duplicates"] == len(played)


@pytest.mark.parametrize(
    "arguments",
    [
        "run --baseline random --baseline rollout",
        "match random rollout",
        "scale rollout",
        "tune rollout",
        "check net.safetensors",
        "train",
        "import game.sgf --out league",
    ],
)
def test_an_unknown_game_is_refused_by_name(arguments):
    Path("game.sgf").write_text("(;B[dd])")
    save_network(Path("net.safetensors"))
    with pytest.raises(LeagueError, match="There is no game 'draughts'"):
        command(*arguments.split(), "--game", "draughts")
