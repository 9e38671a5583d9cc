"""`league check`, and the check before a first game."""

import json
import threading
from pathlib import Path

import pytest

from goleague.league import Settings, check, games, match, run, scale
from goleague.league.tournament.demo import SERIES
from goleague.selfplay import LeagueError
from support.leagues import assert_refused, league, wait_until
from support.mistakes import LOADER, make_mistake, write_pool

QUICK = {"loader": LOADER, "workers": 1, "games": 2}
RUN = QUICK | {"pool": "pool", "out": "out", "baseline": ["none"], "visits": 1}


def test_the_command_judges_a_pool_by_its_last_checkpoint():
    write_pool(0, 870, 25051)
    sound = league("check", "pool", "--loader", LOADER)
    assert (sound.returncode, "step_25051" in sound.stdout) == (0, True)
    assert "No problem is found" in sound.stdout
    make_mistake("negated")
    done = league("check", "pool", "--loader", LOADER, "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (3, False)
    ((kind, message, checkpoint),) = (problem.values() for problem in report["problems"])
    assert (kind, checkpoint) == ("value_negated", "step_25051")
    assert message.endswith("value = -value")


def test_an_untrained_network_cannot_be_told_and_is_no_problem():
    result = check(SERIES / "step-0000000.safetensors")
    assert (result.ok, result.checked[0].untold) == (True, ("policy", "value"))
    assert "cannot tell yet" in result.warnings[0]


def test_a_weak_last_checkpoint_hides_nothing():
    write_pool(870, 25051)
    Path("pool/step_30000.pt").write_text("step-0000000.safetensors")
    make_mistake("transposed")
    assert [p.checkpoint for p in check("pool", Settings(loader=LOADER)).problems] == ["step_25051"]


def test_what_cannot_be_checked_is_an_error():
    write_pool(870)
    assert_refused(league("check", "pool/step_870.pt"), "step_870", "--loader")
    assert_refused(league("check", "absent.pt"), "absent.pt does not exist")


@pytest.mark.parametrize("command", ["run", "match", "scale"])
def test_no_game_is_played_through_a_wrong_loader_unless_that_is_asked_for(command):
    def play(**more):
        last, settings = "pool/step_25051.pt", Settings(**QUICK | more, out="out")
        if command == "run":
            return run(Settings(**RUN | more), quiet=True)
        if command == "match":
            return match(f"{last}@visits=1", "random", settings, quiet=True)
        return scale([last], settings, visits=[1, 2], quiet=True)

    write_pool(870, 25051)
    make_mistake("blacks_view")
    with pytest.raises(LeagueError, match=r"--no-check.*from Black's view"):
        play()
    assert games("out").is_empty()
    play(check=False)
    assert len(games("out")) == 2


def test_a_watch_checks_again_once_training_has_gone_on(capfd):
    def train():
        wait_until(lambda: Path("out/league.sqlite").exists() and len(games_so_far()))
        write_pool(25051)

    def games_so_far():
        try:
            return games("out")
        except LeagueError:
            return []

    write_pool(0)
    make_mistake("negated")
    (trainer := threading.Thread(target=train)).start()
    watch = {"watch": True, "max_idle": 120, "games": None, "baseline": ["random"]}
    with pytest.raises(LeagueError, match="step_25051: Its value is negated"):
        run(Settings(**RUN | watch))
    trainer.join()
    assert "cannot tell yet" in capfd.readouterr().err
    assert "step_25051" not in {*games("out")["black"], *games("out")["white"]}
