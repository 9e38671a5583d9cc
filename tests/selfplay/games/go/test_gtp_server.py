"""`league gtp`, in this process and as a program."""

import io
import os
import queue
import random
import re
import shlex
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
import torch

from goleague.league import Settings, match
from goleague.league.players.notation import PlayerDefaults
from goleague.league.players.participant import from_notation
from goleague.selfplay.arena.requests import GameRequest
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.gtp_server import serve
from goleague.selfplay.games.go.protocol.gtp_process import GtpProcess
from goleague.selfplay.games.go.protocol.gtp_state import GtpClock
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.inference import Backend
from goleague.selfplay.players import mcts_searcher
from goleague.selfplay.players.specs import NetworkPlayer
from goleague.selfplay.search import pv
from goleague.selfplay.search.params import SearchParams
from support import B6, katago_network, program, shared
from support.arenas import play_requests
from support.leagues import LEAGUE, assert_refused, league, save_network, weights

GAME, CPU = Go(5, 0.5), torch.device("cpu")


def engine(text, source, sink, game=GAME):
    (participant,) = from_notation([str(text)], game, PlayerDefaults())
    serve(participant.name, participant.player, game, CPU, True, 1, (source, sink))


def talk(script, player="rollout@visits=30", game=GAME):
    """Send the commands of a script, and return the answers without their blank lines."""
    script = script if isinstance(script, bytes) else script.replace(";", "\n").encode()
    engine(player, io.BytesIO(script), sink := io.BytesIO(), game)
    *answers, rest = sink.getvalue().decode().split("\n\n")
    assert rest == ""
    return [answer.rstrip(" ") for answer in answers]


@pytest.fixture
def net():
    return save_network(Path("net.safetensors"))


def test_ids_comments_tabs_and_line_ends():
    script = (
        b"\xef\xbb\xbf7 protocol_version\r\n\n# hello\n\tKNOWN_COMMAND\tundo # x\n8 x\nquit\nname"
    )
    assert talk(script) == ["=7 2", "= true", "?8 unknown command", "="]


def test_a_version_that_lizzie_accepts():
    assert int(talk("version")[0].split()[1].split(".")[1]) >= 15


@pytest.mark.parametrize(
    "command",
    [
        *("play", "play b", "play x A1", "play b Z9", "play b A1 A2", "play b resign", "undo", "9"),
        *("boardsize 4", "boardsize 9", "boardsize x", "komi nan", "komi 1e9", "genmove"),
        *("fixed_handicap 2", "set_free_handicap A1 A1", "set_free_handicap A1 pass"),
        *(
            "time_settings 1 2",
            "time_left b x 0",
            "kgs-time_settings sundial",
            "final_status_list x",
        ),
        *("lz-analyze b 10 avoid b A1", "lz-analyze allow b Z9 1", "lz-analyze avoid b A1 -1"),
        *("kata-analyze interval", "lz-analyze interval x"),
        pytest.param("name " + "x" * 200_000, id="a long line"),
    ],
)
def test_a_malformed_command_gets_an_error_and_the_engine_lives(command, net):
    error, move = talk(f"{command};genmove b", f"{net}@visits=2")
    assert re.fullmatch(r"\?9? \S.*", error)
    assert re.fullmatch(r"= (pass|[A-E][1-5])", move)


@pytest.mark.parametrize(
    "player", ["random", "rollout@visits=9", "alphabeta@depth=2", "NET@visits=20"]
)
def test_any_order_of_commands_gets_one_answer_each(player, net):
    rng = random.Random(player)
    names = [name for name in talk("list_commands")[0][2:].split() if name != "quit"]
    words = ["b", "w", "white", "C3", "a1", "pass", "5", "0", "2", "-1", "6.5", "none", "dead", "é"]
    script = [
        rng.choice(["genmove b", "genmove w", "undo", "play w pass", "lz-genmove_analyze 0"])
        if rng.random() < 0.5
        else " ".join([rng.choice(names), *rng.choices(words, k=rng.randrange(4))])
        for _ in range(600)
    ]
    numbered = ";".join(f"{number} {command}" for number, command in enumerate(script))
    answers = talk(numbered, player.replace("NET", str(net)))
    assert [int(answer.split()[0][1:]) for answer in answers] == list(range(600))
    assert not [a for a, c in zip(answers, script, strict=True) if c == "genmove b" and a[0] != "="]


def test_handicap_stones_lie_where_gnu_go_puts_them():
    gnugo = GtpProcess([program("gnugo"), "--mode", "gtp"])
    for size, stones in [(7, 4), (8, 3), (9, 5), (13, 6), (19, 2), (19, 7), (19, 8), (19, 9)]:
        commands = [f"boardsize {size}", f"fixed_handicap {stones}"]
        theirs = [gnugo.ask(command, 20) for command in commands][1]
        assert set(talk(";".join(commands), "random")[1][2:].split()) == set(theirs.split())
    gnugo.close()
    answers = talk("boardsize 9;place_free_handicap 20;fixed_handicap 2", "random")
    assert (len(answers[1].split()), answers[2]) == (10, "? board not empty")


def test_undo_restores_captures_and_ko_and_keeps_the_handicap():
    ko = "set_free_handicap B5 A4;play b B3;play w C5;play w D4;play w C3;play w B4;showboard"
    script = (
        f"{ko};play b C4;play w B4;undo;komi 2;showboard;play b B4" + ";undo" * 6 + ";showboard"
    )
    answers = talk(script)
    assert answers[7:10] == ["=", "? illegal move", "="]
    assert answers[6] == answers[11]
    assert answers[-2] == "? cannot undo"
    assert (answers[-1].count("X"), answers[-1].count("O")) == (2, 0)


def test_the_count_takes_off_stones_inside_unconditional_life():
    wall = [
        f"play b {vertex}"
        for vertex in ["B1", "B2", "B3", "B4", "B5", "A3", "D1", "D2", "D3", "D4", "D5", "E3", "C3"]
    ]
    script = ";".join([*wall, "play w A1", "final_score", "final_status_list dead"])
    assert talk(script)[-2:] == ["= B+24.5", "= A1"]


def test_play_goes_on_after_two_passes_and_past_the_move_cap():
    answers = talk("komi 30;" + "play b pass;play w pass;" * 40 + "genmove b", "alphabeta")
    assert set(answers[:-1]) == {"="}
    assert re.fullmatch("= [A-E][1-5]", answers[-1])


def test_a_lost_game_is_resigned():
    assert "= resign" in talk("komi 100" + ";genmove b;genmove w" * 10)


class Lines(queue.SimpleQueue):
    """An output stream whose writes another thread can wait for."""

    write = queue.SimpleQueue.put

    def flush(self):
        pass


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        ("lz-analyze 1", r"winrate \d+ prior \d+"),
        (
            "kata-analyze b interval 1 ownership true",
            r"winrate [01]\.\d+ .*scoreLead \S+ prior \S+",
        ),
    ],
)
def test_an_analysis_streams_until_the_next_command(command, figures):
    (reading_end, writing_end), lines = os.pipe(), Lines()
    arguments = f"{katago_network(B6)}@visits=2", os.fdopen(reading_end, "rb"), lines
    (thread := threading.Thread(target=engine, args=arguments, daemon=True)).start()
    os.write(writing_end, f"3 {command}\n".encode())
    assert lines.get(timeout=200) == b"=3\n"
    visits = 0
    while visits < 60:
        line, _, owners = lines.get(timeout=60).decode().partition(" ownership ")
        infos = line.split("info ")[1:]
        pattern = rf"move (\w+) visits (\d+) {figures} order (\d+) pv \1( \w+)*\s*"
        found = [re.fullmatch(pattern, info) for info in infos]
        assert [int(each[3]) for each in found] == list(range(len(found)))
        visits = sum(int(each[2]) for each in found)
    assert found[0][1] == "C3"
    assert len(owners.split()) == 25 * ("ownership" in command)
    os.write(writing_end, b"genmove b\nquit\n")
    thread.join(60)
    assert [lines.get_nowait() for _ in range(lines.qsize())][-3:] == [
        b"\n",
        b"= C3\n\n",
        b"= \n\n",
    ]
    os.close(writing_end)


def searched(searcher, state):
    searcher.begin(state.position)
    while searcher.think():
        pass
    return pv.root_of(searcher._buffers, 0, state.to_play - 1)


def test_virtual_loss_fills_batches_and_leaves_no_trace(net, monkeypatch):
    batches, run = [], Backend.__call__
    monkeypatch.setattr(
        Backend, "__call__", lambda *args: batches.append(len(args[1][0])) or run(*args)
    )
    searcher = mcts_searcher.MctsSearcher(
        NetworkPlayer(weights(net), SearchParams(2000)), GAME, CPU, seed=1
    )
    nodes, root = searched(searcher, GoState(GAME))
    assert root["visits"] == 2000 == 1 + sum(each.visits for each in searcher.candidates())
    assert max(batches) == 64
    assert np.mean(batches) > 20
    assert not nodes["pending"].any()
    assert np.isfinite(nodes["value_sum"]).all()


def test_a_leaf_at_a_time_it_plays_the_arenas_game(net, monkeypatch):
    monkeypatch.setattr(mcts_searcher, "_VISITS_PER_LEAF", 10**6)
    player = NetworkPlayer(weights(net), SearchParams(20, resign=0))
    searcher, state = mcts_searcher.MctsSearcher(player, GAME, CPU, seed=1), GoState(GAME)
    while not state.is_over:
        searched(searcher, state)
        state.play(searcher.decide())
    (result,) = play_requests(GAME, [GameRequest(0, player, player, int(searcher._slot["seed"]))])
    assert state.moves == result.moves.tolist()


@pytest.mark.parametrize("settings", [(60, 0, 0), (30, 20, 10), (0, 3, 1), (5, 2, 1, True)])
def test_a_clock_is_used_and_never_runs_out(settings):
    (main, period, stones), clock = settings[:3], GtpClock(*settings)
    left, owed, total = main, 0, 0
    for move in range(150):
        clock.spend(spent := clock.allowance(max(0, 361 - 2 * move)))
        left, total = left - spent, total + spent
        if left < 0 and stones and not owed:
            left, owed = left + period, stones
        assert left >= 0
        if owed:
            left, owed = (period, stones) if owed == 1 else (left, owed - 1)
    assert total > 0.6 * (main + 150 * period / (stones or 1))


def test_a_search_with_no_budget_stops_at_its_clock(net):
    script = "time_settings 600 0 0;time_left b 0 0;kata-genmove_analyze b"
    assert re.fullmatch(r"=\n(info move \w+ visits 1 .*\n)?play \w+", talk(script, net)[2])


def test_the_program_plays_in_a_league_and_keeps_a_loaders_prints_out_of_its_answers():
    Path("mine.py").write_text(
        "from goleague.selfplay import AlphaGoZeroNet\n"
        "def load(path): print('hello'); return AlphaGoZeroNet(5, 1, 8), 'alphago-zero'"
    )
    Path("a.weights").write_text("x")
    command = shlex.join([*LEAGUE, "gtp", "a.weights", "--loader=mine.py:load", "--visits=4"])
    settings = Settings(engine={"ours": command}, size=5, games=4, workers=1, engine_games=1)
    result = match("ours", "random", settings, quiet=True)
    assert (result.games, result.warnings) == (4, ())


def test_an_engine_answers_for_itself_and_a_bad_player_is_refused():
    program("gnugo")
    assert league("gtp", "gnugo@level=1", input="name\n").stdout == "= GNU Go\n\n"
    Path("bad.bin").write_text("x")
    assert_refused(league("gtp", "bad.bin", stdin=subprocess.DEVNULL), "bad.bin cannot play")


EVERY_KIND = ["random", "rollout@visits=40", "alphabeta@depth=2", "NET@visits=1", "NET@visits=40"]


@pytest.mark.parametrize("player", [*EVERY_KIND, "NET@visits=40,gumbel=4"])
def test_allow_and_avoid_hold_for_one_command(player, net):
    def moves(*options):
        script = ";".join(f"clear_board;lz-genmove_analyze b {option}" for option in options)
        return [
            answer.split()[-1] for answer in talk(script, player.replace("NET", str(net)))[1::2]
        ]

    asked = ["allow b A1 1", "avoid b A1:E4,A5:D5,pass 1", "allow b B2 1 avoid b B2 1"]
    assert moves(*asked) == ["A1", "E5", "pass"]
    assert set(moves("allow b pass 1", *["allow w pass 1"] * 5)) != {"pass"}


@pytest.mark.parametrize("player", ["rollout@visits=300", "NET@visits=300"])
def test_a_restriction_reaches_as_deep_as_it_says(player, net):
    command = "kata-genmove_analyze b allow b C3,B2 1 allow w A1,E5 4"
    (answer,) = talk(command, player.replace("NET", str(net)))
    lines = [line.split() for line in re.findall(r"pv ((?:\w+ ?)+?)(?=info|\n)", answer)]
    assert {line[0] for line in lines} == {"C3", "B2"}
    assert {line[1] for line in lines} <= {"A1", "E5"}
    assert {line[3] for line in lines if line[3:]} <= {"A1", "E5", "pass"}  # Both may be taken.
    assert any(line[2:3] not in ([], ["C3"], ["B2"]) for line in lines)


def test_lizzies_allow_gets_katagos_answer():
    script = shared("reports", "allow.gtp").read_bytes()
    assert talk(script, f"{katago_network(B6)}@visits=20")[3].endswith("\nplay C3")


def test_a_finished_game_is_scored_without_its_dead_stones():
    script = shared("reports", "finished.gtp").read_bytes()
    assert talk(script, f"{katago_network(B6)}@visits=1")[-3:-1] == ["= B5", "= B+1.5"]
