"""Merged leagues, and exported tables, which must give the same ratings as their leagues."""

import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from goleague.league import Settings, export, games, import_games, merge, rate, run
from goleague.selfplay import LeagueError
from support import ROOT
from support.leagues import (
    assert_refused,
    league,
    league_json,
    make_pool,
    mock_command,
    save_network,
)
from support.mistakes import LOADER, make_mistake, write_pool

SGF = "(;SZ[{size}]KM[7.5]{more}PB[x]PW[y]RE[{winner}+R];B[aa];W[{move}])"


def play(out, pool="pool", **options):
    usual = {"baseline": ["random"], "visits": 1, "workers": 1, "games": 24, "seed": 1}
    settings = Settings(pool=pool, out=out, schedule="round-robin", **usual | options)
    return run(settings, quiet=True)


def assert_same(ours, theirs):
    facts = ("games", "repeated", "varied", "unknown", "best")
    assert [getattr(ours, fact) for fact in facts] == [getattr(theirs, fact) for fact in facts]
    for table in ("players", "groups", "regressions"):
        rounded = (
            getattr(s, table).with_columns(pl.col(pl.Float64).round(4)) for s in (ours, theirs)
        )
        assert pl.DataFrame.equals(*rounded), table


def untimed(standings):
    """The same game takes another time when it is played again."""
    return replace(standings, players=standings.players.drop(pl.selectors.contains("second")))


@pytest.fixture(autouse=True)
def _pool():
    make_pool(Path("pool"))


def test_games_that_two_leagues_share_count_once():
    play("a")
    longer = play("b", games=48)
    before = Path("a/league.sqlite").read_bytes()
    done = league_json("merge", "a", "b", "--out", "c")
    assert done == {"added": 48, "duplicates": 24, "players": 4, "warnings": [], "league": "c"}
    assert (merge(["a", "b", "c"], "c").added, Path("a/league.sqlite").read_bytes()) == (0, before)
    for source in ("a", "b"):
        export(source, f"{source}.csv")
    for together in (["c"], ["a", "b"], ["a.csv", "b.csv"], ["a", "b.csv"]):
        assert_same(untimed(rate(together)), untimed(longer))


def test_other_seeds_add_up_keep_their_pairs_and_play_goes_on():
    play("a")
    play("b", seed=2)
    merge(["a", "b"], "c")
    rounds = games("c").select(
        pl.min_horizontal("black", "white"), pl.max_horizontal("white", "black"), "round"
    )
    assert set(rounds.group_by(pl.all()).len()["len"]) == {2}
    assert play("c", games=60, visits=None, seed=None).players["games"].to_list() == [30] * 4


def test_one_name_for_other_weights_or_visits_is_another_player():
    for step in range(3):
        save_network(Path(f"other/net{step}.safetensors"), seed=10 + step, steps=100 * step)
    play("a")
    play("b", pool="other")
    play("deeper", visits=2)
    merged = rate(["a", "b", "deeper"])
    expected = [
        f"{before}net{n}{after}"
        for n in range(3)
        for before, after in [("", ""), ("b/", ""), ("", "@visits=2")]
    ]
    assert sorted(merged.players["name"]) == sorted([*expected, "random"])
    assert merged.players.filter(pl.col("name").str.starts_with("b/"))["run"].to_list() == ["b"] * 3
    for source in ("a", "b", "deeper"):
        export(source, f"{source}.parquet")
    assert_same(rate(["a.parquet", "b.parquet", "deeper.parquet"]), merged)


def test_a_player_that_one_league_superseded_stays_so():
    shutil.rmtree("pool")
    write_pool(870, 25051)
    make_mistake("negated")
    play("a", loader=LOADER, check=False, games=6)
    shutil.copytree("a", "b")
    make_mistake("")
    corrected = play("b", loader=LOADER, games=6)
    assert sorted(rate(["a", "b"]).players.select("name", "role").rows()) == sorted(
        corrected.players.select("name", "role").rows()
    )


@pytest.mark.parametrize(
    "sources", ["broken corrected", "corrected broken", "corrected.csv broken.csv"]
)
def test_of_two_loaders_for_the_same_weights_the_later_supersedes(sources):
    shutil.rmtree("pool")
    write_pool(454, 870, 25051)
    make_mistake("negated")
    play("broken", loader=LOADER, check=False, games=12)
    make_mistake("")
    Path("pool/step_454.pt").unlink()
    play("corrected", loader=LOADER, games=6)
    for name in ("broken", "corrected"):
        export(name, f"{name}.csv")
    both = rate(sources.split())
    present = both.players.filter(role="checkpoint").sort("steps")
    assert present.select("name", "games").rows() == [("step_870", 4), ("step_25051", 4)]
    assert (both.groups["reference"][0], both.players.height) == ("step_870 = 0", 6)
    assert "gives other outputs" in both.warnings[0]


def test_a_file_that_was_overwritten_between_two_leagues_is_superseded():
    save_network(Path("pool/latest.safetensors"), seed=8, steps=300)
    play("monday")
    save_network(Path("pool/latest.safetensors"), seed=9, steps=400)
    play("tuesday")
    assert "overwritten" in merge(["monday", "tuesday"], "both").warnings[0]
    latest = rate("both").players.filter(pl.col("name").str.contains("latest"))
    assert latest.select("role", "steps").rows() == [("checkpoint", 400), ("superseded", 300)]


def test_different_rules_are_refused_and_nothing_is_written():
    play("a", games=2)
    play("b", games=2, komi=0.5)
    export("b", "b.csv")
    assert_refused(league("merge", "a", "b", "--out", "c"), "a has games", "komi 7.5", "komi 0.5")
    assert not Path("c").exists()
    with pytest.raises(LeagueError, match="different rules"):
        merge("b", "a")
    with pytest.raises(LeagueError, match="different rules"):
        rate(["a", "b.csv"])


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet"])
def test_a_league_and_its_export_give_one_answer(ending):
    engine = {"=crashes": mock_command("crash", 2, "--password=secret")}
    play("a", engine=engine, games=40)
    records = [(5, "", "B", "bb"), (5, "", "W", "cc"), (5, "HA[2]", "W", "dd"), (9, "", "W", "bb")]
    keys = ("size", "more", "winner", "move")
    Path("x.sgf").write_text(
        "".join(SGF.format(**dict(zip(keys, r, strict=True))) for r in records)
    )
    import_games("x.sgf", "a")
    export("a", f"a.{ending}")
    own, exported = rate("a"), rate(f"a.{ending}")
    assert_same(exported, own)
    assert exported.warnings == own.warnings
    assert b"secret" not in Path(f"a.{ending}").read_bytes()


def test_the_shipped_league_merges_whole_with_its_training():
    shipped = ROOT / "data/games/reference"
    merge(shipped, "copy")
    export("copy", "copy.csv")
    assert games("copy").equals(games(shipped))
    assert_same(rate("copy"), rate(shipped))
    assert_same(rate("copy.csv"), rate(shipped))


def test_an_export_survives_deleted_rows_and_names_a_damaged_one():
    play("a")
    export("a", "a.csv")
    header, *rows = Path("a.csv").read_text().splitlines()
    Path("late.csv").write_text("\n".join([header, *rows[12:]]))
    assert (rate("late.csv").games, rate("late.csv").players["steps"].count()) == (12, 3)
    assert rate(["late.csv", "a.csv"]).games == 24
    pl.read_csv("a.csv").cast({pl.Int64: pl.Float64}).write_csv("floats.csv")
    assert_same(rate("floats.csv"), rate("a"))
    Path("bad.csv").write_text("\n".join([header, rows[0], rows[1].replace(",0x", ",?")]))
    with pytest.raises(LeagueError, match=r"bad\.csv, line 3 .*Export it again"):
        rate("bad.csv")


def test_exports_that_have_only_names_are_rated_alone_and_never_together():
    own = play("a")
    for name in ("one.csv", "two.csv"):
        games("a").drop("settled_by", "dead", "varied_moves").write_csv(name)
    assert rate("one.csv").games == own.games
    with pytest.raises(LeagueError, match=r"two\.csv is an export .* export them again"):
        rate(["one.csv", "two.csv"])


def test_any_table_leaves_out_handicap_games_and_other_boards():
    rows = ["strong,weak,B,19,7.5,0", "weak,strong,W,19x19,6.5,"] * 10
    rows += ["weak,strong,B,19,0.5,9"] * 15 + ["weak,strong,B,9,7,0"] * 5
    Path("club.csv").write_text("\n".join(["Black,White,Result,Board size,Komi,Handicap", *rows]))
    standings = rate("club.csv")
    assert standings.players.select("name", "games", "score").row(0) == ("strong", 20, 1)
    assert "5 on boards other than 19×19 (see --size); 15 with handicap" in standings.warnings[0]
    assert rate("club.csv", size=9).games == 5
