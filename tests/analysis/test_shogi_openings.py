"""The openings of shogi: named lines, rooks and castles, and their figure."""

import json
from collections import Counter
from pathlib import Path

import pytest

from goleague import analysis, league
from goleague.league.queries import line_cards
from goleague.league.queries.league_view import current_view
from goleague.selfplay import LeagueError
from goleague.selfplay.games.shogi.rules.handicaps import HANDICAPS
from support import ROOT, library, shared
from support.records import command, command_json
from support.shogi_studies import championship, csa, game, untrained_network

cshogi = library("cshogi")
ISHIDA = "P-7f P-3d P-7e"
FOURTH_FILE = ("P-7f P-3d P-2f P-4d S-4h R-4b", "S-4h P-4d P-2f R-4b P-7f P-3d")
GOTES_MINO = (
    "P-7f P-3d P-2f P-4d S-4h R-4b P-1f K-6b P-1e K-7b P-9f K-8b P-9e S-7b P-5f G4a-5b P-3f"
)


@pytest.fixture
def classes():
    return json.loads(shared("shogi", "openings", "classes.json").read_bytes())


def chosen(report):
    return {
        name: count for name, count in report.strategies.select("name", "count").rows() if count
    }


def test_the_shipped_classes_are_the_reference(classes):
    assert json.loads((ROOT / "analysis/shogi/classes.json").read_bytes()) == classes


def test_every_rook_class_and_castle_of_the_championship_is_counted_exactly(classes):
    report = command_json("openings", championship()[0])
    expected = {
        it["name"]: it["wcsc28_sides"] for it in classes["rook_classes"] + classes["castles"]
    }
    assert {it["name"]: it["count"] for it in report["strategies"]} == expected | {
        "ranging rook": 90
    }
    assert (report["games"], report["players"]) == (262, 524)
    by_period = Counter()
    for row in report["strategy_frequency"]:
        by_period[row["name"]] += row["count"]
    assert by_period.items() >= expected.items()


def test_lines_are_counted_by_position_as_cshogi_finds_them(classes):
    file, games = championship()
    names = {line["sfen"].rpartition(" ")[0]: line["name"] for line in classes["lines"]}
    reached, last = Counter(), Counter()
    for parsed in games:
        board, found = cshogi.Board(), []
        for move in parsed.moves[:40]:
            board.push(move)
            found += filter(None, [names.get(board.sfen().rpartition(" ")[0])])
        reached.update(set(found))
        last[found[-1] if found else None] += 1
    twelve = league.openings(file, opening=["classic"]).sequences
    assert twelve["position"].to_list() == [line["sfen"] for line in classes["lines"]]
    assert +Counter(dict(twelve.select("name", "count").rows())) == reached
    listed = Counter()
    for row in command_json("openings", file, "--top", "100")["sequences"]:
        listed[row["name"]] += row["count"]
        assert row["eco"] is None
        assert row["name"] or len(row["moves"].split()) == 2
    assert listed == last
    assert league.openings(file, top=3).sequences["name"].null_count() == 0


def test_transpositions_count_and_handicap_games_do_not():
    handicap = game("R-4b P-7f", HANDICAPS["lance"])
    even = [game(FOURTH_FILE[0], winner="W"), game(FOURTH_FILE[1], winner="B"), game("P-2f")]
    report = league.openings(file := csa("games.csa", *even, handicap))
    assert report.sequences.select("name", "western", "count").rows() == [
        ("fourth-file rook", FOURTH_FILE[0], 2),
        (None, "P-2f", 1),
    ]
    assert (report.excluded, report.players) == ({"start": 1}, 6)
    assert chosen(report) == {"static rook": 4, "ranging rook": 2, "fourth-file rook": 2}
    orders = league.openings(file, length=6, transpositions=True).positions
    assert orders.select("count", "move_orders").rows() == [(2, 2)]
    asked = league.openings(file, opening=["Fourth file", "ishida", "7g7f", "P-2f"]).sequences
    assert asked["count"].to_list() == [2, 0, 1, 1]
    assert league.export(file, "some.csa", opening="fourth-file rook") == 2
    with pytest.raises(LeagueError, match=r"(?s)No opening has the name 'Najdorf'.*or classic"):
        league.openings(file, opening=["Najdorf"])
    assert "No game has a named line" in command("openings", csa("one.csa", even[2]), "--known")
    with pytest.raises(LeagueError, match="usual start"):
        league.openings(csa("handicap.csa", handicap))


def test_a_strategy_belongs_to_its_player_and_its_period():
    early = game(ISHIDA, black="a", white="b", winner="B", info={"DT": "2001-01-01"})
    late = game(GOTES_MINO, black="a", white="b", winner="W", info={"DT": "2002-01-01"})
    file = csa("games.csa", early, late)
    report = league.openings(file, league.Selection(by="year", player="b"))
    assert chosen(report) == dict.fromkeys(
        ["static rook", "ranging rook", "fourth-file rook", "mino", "half mino"], 1
    )
    mino = report.strategies.filter(name="mino").select("share", "wins", "losses")
    assert mino.rows() == [(0.5, 1, 0)]
    shares = report.strategy_frequency.filter(name="mino").select("period", "share")
    assert shares.rows() == [(2001, 0), (2002, 1)]
    assert chosen(league.openings(file, league.Selection(player="a"))) == {"static rook": 2}
    assert league.export(file, "mino.csa", opening="Half mino") == 1
    printed = " ".join(command("openings", file, "--by", "year").split())
    assert "Count Share Scores 2001 2002" in printed
    assert "half mino 1 25% 100% 0% 50%" in printed


def test_the_figure_and_the_pages_have_lines_results_rooks_and_castles():
    network = untrained_network("nets/net.safetensors")
    settings = league.Settings(out="rated", games=2, visits=2, workers=1, opening=[GOTES_MINO])
    match = league.match(network, "random", settings, quiet=True)
    flags = "--against", "random", "--games", "0", "--plot", "figure.svg"
    (row,) = command_json("openings", "rated", *flags)["sequences"]
    assert sum(row["as_black"].values()) == sum(row["as_white"].values()) == 1
    assert row["as_black"] == match.as_black._asdict()
    board = cshogi.Board(row["position"])
    assert all(map(board.push_usi, row["preferred"].split()))
    assert len(row["preferred"].split()) == len(row["preferred_text"].split()) == 8
    drawn, page = Path("figure.svg").read_text(), analysis.plot(league.openings("rated")).to_json()
    assert drawn.index("As Black") < drawn.index("As White")
    for text in ("Preferred: ", "Static or ranging rook", "Castles", "half mino"):
        assert text in drawn
        assert text in page
    view, selection = current_view(Path("rated")), league.Selection()
    (card,) = line_cards.named_openings(view, selection, 5, (), None, True).cards
    assert f"net prefers {row['preferred_text']}." in card.facts
    rooks, _, castles = line_cards.strategy_cards(view, selection)
    assert rooks.table["count"].sum() == 4
    assert "mino" in castles.table["name"]
