"""The pages of ratings follow one zero, and what is drawn on them can be clicked and saved."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import polars as pl
from playwright.sync_api import expect

from goleague import league
from goleague.league.queries.league_view import LeagueView
from goleague.league.queries.summaries import strongest_sentence
from goleague.league.store.schema import FILE
from goleague.league.store.writer import write_league
from support.pages import REFERENCE, address, downloaded, figure, plain, see
from support.rated_leagues import baseline, checkpoints, rated_league


def test_standings_list_every_player_under_the_chosen_zero_and_run(view):
    rated = league.rate(REFERENCE, anchor={"random": 0}).players
    app = view("standings?league=reference&anchor=random")
    assert app.dataframe[0].value["elo"].tolist() == rated["elo"].to_list()
    assert "of 26 rows" not in plain(app.caption)
    assert plain(app.code) == league.methods(REFERENCE).paragraph
    tables = view("standings?league=reference&run=supervised").dataframe
    assert "series/" not in "".join(table.value.to_csv() for table in tables)
    names = tables[0].value["name"]
    assert sorted(names) == sorted(rated.filter(rated["run"].ne_missing("series"))["name"])


def test_the_headline_says_why_it_passes_over_a_higher_rating():
    standings = LeagueView(REFERENCE).standings(None, None)
    assert strongest_sentence(standings, 0)[2].endswith(").")
    error = pl.when(name=standings.best).then(500).otherwise("se_mean")
    unsure = replace(standings, players=standings.players.with_columns(se_mean=error))
    _, name, rating = strongest_sentence(unsure, 0)
    assert name != standings.best
    assert rating.endswith("Those with a higher Elo are rated less precisely.")


def test_the_losses_of_one_run_keep_their_colour(view):
    traces = figure(view("style?league=reference&view=losses&run=supervised"))["data"]
    assert {(it["name"], it["line"]["color"]) for it in traces} == {("supervised", "#D55E00")}


def test_compare_shows_methods_or_says_how_to_get_some(view):
    app = view("compare?league=reference&anchor=random")
    assert sorted(app.dataframe[0].value["method"]) == ["series", "supervised"]
    assert "relative to random = 0" in plain(app.caption)
    assert "With one seed of series, supervised" in plain(app.info)
    assert "“Grouping” '('" in plain(view("compare?league=reference&grouping=(").warning)
    assert "league compare" in plain(view("compare?league=own").code)


def test_the_legend_hides_a_band_and_the_zero_follows_to_the_files_of_standings(visit, home):
    runs = [*checkpoints("a", [0, 100]), *checkpoints("b", [50, 200]), baseline("random", -50)]
    rated_league(home / "data/games/runs", runs)
    page = visit("progress?league=runs&anchor=random", ".st-key-elo .legend .traces")
    expect(bands := page.locator(".st-key-elo .scatterlayer .js-fill")).to_have_count(2)
    page.locator(".st-key-elo .legendtoggle").first.click()
    expect(bands).to_have_count(1)
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Standings").click()
    see(page, ".st-key-cross-table .textpoint")
    assert b"relative to random = 0" in downloaded(page, "LaTeX")


def test_the_corner_of_a_cell_opens_as_many_games_as_the_cell_counts(visit):
    page = visit("standings?league=own", ".st-key-cross-table .bars .point")
    (cell := page.locator(".st-key-cross-table .bars .point").first).scroll_into_view_if_needed()
    box = cell.bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    games = page.locator(".hovertext").text_content().split("% in ")[1].split()[0]
    page.mouse.down()
    page.mouse.up()
    see(page, ".st-key-games canvas")
    assert address(page)["rated"] == "yes"
    expect(page.get_by_text(f"SGF of {games} games")).to_be_visible()


def test_an_open_page_notices_that_its_run_has_stopped(visit, home):
    folder = rated_league(home / "data/games/stopping", checkpoints("a", [0, 100]))
    with closing(sqlite3.connect(folder / FILE)) as connection, connection:
        connection.execute("UPDATE games SET finished_at = '2020-01-01T00:00:00+00:00'")
    with write_league(folder) as writer:
        outlook = {"total": 80, "counted": 20, "is_estimate": False, "seconds_left": 400}
        writer.save_settings({"outlook": outlook})
        page = visit("progress?league=stopping&follow=off", ".st-key-elo .point")
        expect(bar := page.get_by_test_id("stProgress")).to_contain_text("The run is at 20 of 80.")
    expect(bar).to_contain_text("The run has stopped at 20 of 80.")
