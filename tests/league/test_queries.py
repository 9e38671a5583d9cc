"""What the dashboard's queries and a selection of games return."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from goleague.league import Selection, import_games, openings
from goleague.league.queries import evaluations, game_lists
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.positions import describe_result
from goleague.selfplay import LeagueError
from support.records import record, save
from support.toy_leagues import BLACK_WINS, WHITE_WINS, import_toy_games


def test_a_checkpoint_that_is_a_folder_or_a_prefix_is_present(monkeypatch):
    Path("folder").mkdir()
    for name in ("file.pt", "folder/weights", "prefix.index", "prefix.data-00000-of-00001"):
        Path(name).touch()
    names = ["file.pt", "folder", "prefix"]
    weights = {name: SimpleNamespace(path=Path(name)) for name in [*names, "deleted"]}
    networks = SimpleNamespace(weights=weights, only=list)
    monkeypatch.setattr(evaluations, "all_checkpoints", lambda *_: networks)
    assert evaluations.present_checkpoints(None, None) == names


def test_a_selection_may_end_at_step_zero():
    first, later = ({"black": f"net-step-{n}", "white": f"net-step-{n}"} for n in (0, 900))
    save("games.sgf", record("E5", 9, **first), record("C3", 9, **later))
    found = openings("games.sgf", Selection(until=0, by="steps"), length=1)
    assert found.sequences["moves"].to_list() == ["B[ee]"]


@pytest.mark.parametrize(
    ("choices", "ending"),
    [
        ({"player": "bob", "size": 9}, "player bob and the other choices. The commonest: ann"),
        ({"player": "eve", "source": "import"}, "player eve. "),
        ({"run": "none"}, "run none. "),
    ],
)
def test_other_choices_are_blamed_only_if_they_left_games_out(choices, ending):
    save("games.sgf", record("E5", 9, black="ann"), record("K10", black="bob"))
    with pytest.raises(LeagueError) as refusal:
        openings("games.sgf", Selection(**choices))
    assert f"has no game with the {ending}" in str(refusal.value)


def test_a_win_without_a_margin_has_no_plus_sign():
    toy = LeagueView(import_toy_games("toy", ("W", WHITE_WINS), ("B", BLACK_WINS)))
    assert game_lists.for_display(toy.catalogue())["result"].to_list() == ["W", "B"]
    assert describe_result(toy, toy.record(1)) == ["White wins"]
    Path("go.sgf").write_text("(;SZ[9]RE[B+R];B[ee])(;SZ[9]RE[W+2.5];B[cc])(;SZ[9]RE[0];B[dd])")
    go = LeagueView(import_games("go.sgf", "go").league)
    assert game_lists.for_display(go.catalogue())["result"].to_list() == ["B+R", "W+2.5", "draw"]
