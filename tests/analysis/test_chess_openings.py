"""The openings of chess: their names, their counts, and the AlphaZero paper's figure."""

import gzip
import io
import json
import re
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import chess
import chess.pgn
import pytest

from goleague import analysis, league
from goleague.league.store.locations import RUN_RECORD
from goleague.league.store.schema import FILE
from goleague.selfplay import LeagueError
from goleague.selfplay.training.folder import RECORD
from support import ROOT, program, shared
from support.records import command, command_json

FRENCH = ("1. e4 e6 2. d4 d5", "1. d4 e6 2. e4 d5", "1. d4 d5 2. e4 e6 3. Nc3")


def pgn(name, *games, **tags):
    """Each game is its moves, and may end with its result."""
    header = "".join(f'[{key} "{value}"]\n' for key, value in tags.items())
    texts = (f'[Round "{number}"]\n{header}\n{game}\n\n' for number, game in enumerate(games))
    Path(name).write_text("".join(re.sub(r"(?<!-[01])(?<!/2)\n\n$", " *\n\n", it) for it in texts))
    return name


def rows(report, *columns):
    return report.sequences.select(columns).rows()


@pytest.mark.parametrize(
    "name",
    [
        "alphazero-stockfish-tcec-openings.pgn",
        "alphazero-stockfish.pgn",
        "carlsen.pgn.gz",
        "tcec-17-superfinal.pgn.gz",
    ],
)
def test_codes_and_the_papers_twelve_are_counted_as_python_chess_counts_them(name):
    file = shared("chess", "games", name)
    figures = json.loads(shared("chess", "games", "figures.json").read_text())[name]
    report = league.openings(file, opening=["alphazero"])
    assert {eco: n for eco, n in rows(report, "eco", "count") if n} == figures["reach_alphazero_12"]
    by_code = league.openings(file, top=len(figures["top_eco"])).sequences
    assert by_code["count"].to_list() == sorted(figures["top_eco"].values(), reverse=True)
    assert by_code["eco"].is_unique().all()
    above_ties = {eco: n for eco, n in figures["top_eco"].items() if n > by_code["count"][-1]}
    assert dict(by_code.select("eco", "count").rows()).items() >= above_ties.items()
    assert report.games == figures["games"]
    twelve = json.loads(shared("chess", "openings", "alphazero-12.json").read_text())["openings"]
    assert [chess.Board(fen).epd() for fen in report.sequences["position"]] == [
        opening["epd"] for opening in twelve
    ]


def test_99_of_the_100_tcec_games_get_their_own_tag_without_reading_it():
    text = gzip.decompress(shared("chess", "games", "tcec-17-superfinal.pgn.gz").read_bytes())
    tags = re.findall(r'\[ECO "(\w+)"', text.decode())
    Path("bare.pgn").write_bytes(re.sub(rb"\[(ECO|Opening|Variation) .*\n", b"", text))
    assert sum(map(str.__eq__, league.games("bare.pgn")["eco"], tags)) == 99
    listed = Counter()
    for row in command_json("openings", "bare.pgn", "--top", "100")["sequences"]:
        listed[row["eco"]] = row["count"]
        board = chess.Board()
        assert board.variation_san(map(chess.Move.from_uci, row["moves"].split())) == row["san"]
    assert listed.total() == 100
    assert (listed & Counter(tags)).total() >= 99


def test_the_shipped_table_is_the_published_one():
    for file in shared("chess", "openings").glob("*.tsv"):
        assert (ROOT / "analysis/chess/eco" / file.name).read_bytes() == file.read_bytes()


def test_transpositions_count_as_one_opening_and_a_set_up_position_as_none():
    usual = pgn("usual.pgn", f"{FRENCH[0]} 1-0", f"{FRENCH[1]} 1/2-1/2", f"{FRENCH[2]} 0-1")
    fen = "nrbqkbrn/pppppppp/8/8/8/8/PPPPPPPP/NRBQKBRN w KQkq - 0 1"
    files = [usual, pgn("960.pgn", FRENCH[0], FEN=fen, Variant="Chess960")]
    report = league.openings(files)
    assert rows(report, "eco", "name", "count", "reached") == [
        ("C00", "French Defense", 2, 3),
        ("C10", "French Defense: Paulsen Variation", 1, 1),
    ]
    assert (report.games, report.excluded, report.counted_by) == (3, {"start": 1}, "name")
    through = league.openings(files, line="d2d4 e7e6 e2e4 d7d5")
    assert rows(through, "san", "count", "wins", "draws", "losses") == [
        ("1. d4 e6 2. e4 d5", 3, 1, 1, 1),
        ("1. d4 e6 2. e4 d5 3. Nc3", 1, 0, 0, 1),
    ]
    assert rows(league.openings(files, length=4), "eco", "count") == [("C00", 1)] * 3
    assert dict(rows(league.openings(files, known=True), "san", "count"))[FRENCH[0]] == 3
    filters = "1. e4", "C00", "french defence"
    assert [league.export(files, "some.pgn", opening=it) for it in filters] == [1, 2, 3]
    with pytest.raises(LeagueError, match="usual start"):
        league.openings("960.pgn")


def test_a_mixed_code_is_not_named_as_if_all_its_games_had_one_position():
    for times, name in (2, "Clemenz Opening and others"), (3, "Clemenz Opening"):
        file = pgn(f"{times}.pgn", "1. a4", "1. Na3", *["1. h3"] * times)
        assert rows(league.openings(file), "eco", "name", "count") == [("A00", name, 2 + times)]


def test_positions_are_equal_by_pieces_rights_and_legal_en_passant():
    games = [
        *("1. e4 e5 2. Nf3 Nf6", "1. Nf3 Nf6 2. e4 e5"),  # No pawn can take en passant.
        *("1. e3 e6 2. e4 e5", "1. e4 e5 2. Ke2 Ke7"),
        *("1. Nf3 Nf6 2. Ng1 Ng8", "1. Nc3 Nc6 2. Nb1 Nb8"),  # These have no move in common.
    ]
    report = league.openings(pgn("four.pgn", *games), length=4, transpositions=True)
    assert report.positions["count"].to_list() == [2, 2, 1, 1]
    games = "1. e4 a6 2. e5 a5 3. a3 d5", "1. e4 d5 2. e5 a6 3. a3 a5"  # The same moves.
    report = league.openings(pgn("six.pgn", *games), length=6, transpositions=True)
    assert report.positions["count"].to_list() == [1, 1]


def test_openings_are_chosen_by_code_name_or_moves():
    file = pgn("games.pgn", *FRENCH, "1. d4 Nf6 2. c4 g6 3. Nc3 d5")
    asked = ["c10", "french defence", "Grunfeld", "Najdorf", "b4", "1. e4 e6 2. d4 d5 3. Nc3"]
    assert rows(league.openings(file, opening=asked), "eco", "count") == [
        *(("C10", 1), ("C00", 3), ("D80", 1), ("B90", 0), ("A00", 0))
    ]
    for text in ("Z99", "1. e4 e4", " "):
        with pytest.raises(LeagueError, match="No opening has the code or the name"):
            league.openings(file, opening=[text])
    with pytest.raises(LeagueError, match="no table of named positions"):
        league.openings(ROOT / "data/games/reference", opening=["alphazero"])
    with pytest.raises(LeagueError, match="no joseki"):
        league.joseki(file)


def test_shares_changes_and_precedence_go_by_position():
    early = pgn("early.pgn", *["1. c4"] * 45, *[FRENCH[0]] * 5, Date="2001.01.01")
    late = pgn("late.pgn", *["1. c4"] * 10, *FRENCH[:2] * 20, Date="2002.01.01")
    known = pgn("known.pgn", FRENCH[2], Date="1900.01.01")
    report = league.openings([early, late], league.Selection(by="year"), reference=known)
    assert rows(report, "eco", "status") == [("A10", "novel"), ("C00", "rediscovered")]
    shares = report.frequency.filter(moves="e2e4 e7e6 d2d4 d7d5").unique(maintain_order=True)
    assert shares.select("period", "share").rows() == [(2001, 0.1), (2002, 0.8)]
    assert report.changes.filter(eco="C00").select("before", "after").rows() == [(0.1, 0.8)]


def test_two_imported_players_have_results_by_colour_in_each_opening():
    file = shared("chess", "games", "alphazero-stockfish.pgn")
    selection = league.Selection(player="AlphaZero")
    report = league.openings(file, selection, opening=["e4", "alphazero"], against="Stockfish 8")
    expected, text = Counter(), io.StringIO(file.read_text(errors="replace"))
    while game := chess.pgn.read_game(text):
        if game.next().san() == "e4":
            expected[game.headers["White"] == "AlphaZero", game.headers["Result"]] += 1
    row, results = report.sequences.row(0, named=True), ("1-0", "1/2-1/2", "0-1")
    assert list(row["as_white"].values()) == [expected[True, it] for it in results]
    assert list(row["as_black"].values()) == [expected[False, it] for it in results[::-1]]
    with pytest.raises(LeagueError, match="It has met Stockfish 8"):
        league.openings(file, selection, against="Stockfish")
    with pytest.raises(LeagueError, match="no checkpoint to set against"):
        league.openings(file, against="Stockfish 8")


def test_the_figure_counts_the_leagues_games_and_plays_the_rest_apart():
    program("stockfish")
    Path("nets").mkdir()
    shutil.copy(shared("chess", "networks", "maia-1100.pb.gz"), "nets")
    opponent, french = "stockfish@nodes=50", "e2e4 e7e6 d2d4 d7d5"
    settings = league.Settings(out="rated", games=2, visits=2, workers=1, opening=[french])
    match = league.match("nets/maia-1100.pb.gz", opponent, settings, quiet=True)
    flags = "--against", opponent, "--games", "2", "--workers", "1"
    flags += "--opening", FRENCH[1], "--opening", "A10"
    report = command_json("openings", "rated", *flags, "--plot", "figure.svg")
    known, new = report["sequences"]
    assert (report["player"], report["visits"], known["count"]) == ("maia-1100", 2, 2)
    assert (known["as_white"], known["as_black"]) == (
        match.as_white._asdict(),
        match.as_black._asdict(),
    )
    assert [sum(new[side].values()) for side in ("as_white", "as_black")] == [1, 1]
    (kept,) = report["matches"]
    assert league.games(kept)["book_moves"].to_list() == [1, 1]
    assert len(league.games("rated")) == 2
    assert not Path("data/games").exists()
    board = chess.Board(new["position"])
    line = board.variation_san(map(chess.Move.from_uci, new["preferred"].split()))
    assert len(new["preferred"].split()) == 8
    assert line.replace(" ", "") == new["preferred_text"].replace(" ", "")
    assert Path("figure.svg").read_text().count("As White") == 2


def test_the_figure_has_every_part_of_each_opening_within_its_edges():
    file = pgn("games.pgn", *FRENCH, "1. c4 1-0", White="<b>$x$", Black="B")
    report = league.openings(file, league.Selection(player="<b>$x$"), against="B")
    for width in (2, None):
        figure = league.plot(report, width=width)
        texts = " ".join(text.get_text() for text in figure.texts).replace("\n", " ")
        for part in ("C00 French Defense", "1.e4 e6 2.d4 d5", "1 / 0 / 0", r"<b>\$x\$"):
            assert part in texts
        box = figure.get_tightbbox()
        assert min(box.x0, box.y0, *(figure.get_size_inches() - box.max)) > -0.01
    page = analysis.plot(report)
    assert len(page.layout.images) == 3
    assert "&lt;b&gt;" in page.layout.annotations[-1].text
    command("openings", file, "--out", "figure.pdf")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


def test_a_training_runs_folder_stands_for_its_games():
    assert RUN_RECORD == RECORD
    league.import_games(pgn("games.pgn", *FRENCH), Path("run", RECORD))
    assert league.openings("run").games == 3
    with pytest.raises(LeagueError, match=r"It is a training run\. Give run/record"):
        league.report("run")


def test_a_rated_run_stands_for_its_league_unless_self_play_is_asked_for():
    league.import_games(pgn("games.pgn", *FRENCH), Path("run", RECORD))
    with closing(sqlite3.connect(Path("run", RECORD, FILE))) as record, record:
        record.execute("UPDATE games SET source = 'self-play', finished_at = '2020-01-01'")
    league.import_games(pgn("rated.pgn", "1. c4"), "data/games/run")
    rated = league.openings("run")
    assert rated.games == 1
    assert "The run's self-play is in run/record." in rated.warnings[0]
    self_play = league.Selection(source="self-play")
    assert league.style("run", self_play).games == league.export("run", "a.pgn", self_play) == 3


def test_a_players_lines_say_which_games_their_shares_are_of():
    files = [pgn("white.pgn", *FRENCH, White="a"), pgn("black.pgn", *FRENCH[:2], Black="a")]
    said = " ".join(command("openings", *files, "--player", "a", "--length", "2").split())
    assert "shares are of the 2 games in which Black's moves count" in said
    assert "shares are of" not in " ".join(command("openings", *files, "--length", "2").split())
