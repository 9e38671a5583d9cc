"""Figures for print: what they draw, and what other programs read in their files."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import matplotlib as mpl
import numpy as np
import polars as pl
import pytest
from matplotlib import font_manager
from matplotlib.text import Text
from PIL import Image, ImageColor

from goleague import analysis, league
from goleague.league.standings.scaling import stored_scaling
from goleague.league.tournament.convention_checker import CheckpointScores
from goleague.selfplay import LeagueError
from support import missing, program
from support.pages import REFERENCE
from support.rated_leagues import baseline, checkpoints, rated_league
from support.records import command, command_json, record, save

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def output_of(name, *arguments):
    return subprocess.check_output([program(name), *arguments], text=True)


def lines(figure):
    return {line.get_label(): line for line in figure.axes[0].lines}


def texts(figure):
    return [it.get_text() for it in figure.findobj(Text) if it.get_visible() and it.get_text()]


def two_runs():
    runs = checkpoints("a", [0, 150, 300]) + checkpoints("b", [20, 80, 120])
    return rated_league("league", [*runs, baseline("engine", 200)])


def budgets():
    players = [
        baseline(f"net@visits={n}", 10 * n, weights="net", search={"visits": float(n)})
        for n in (2, 8, 32)
    ]
    return rated_league("budgets", [*players, baseline("engine", 150)])


def test_the_curve_is_the_ratings_with_their_bands_and_the_baselines():
    standings = league.rate(REFERENCE, anchor={"random": 0})
    own = standings.players.filter(run="series").sort("steps")
    figure = league.plot(REFERENCE, against="hours", log=False, anchor={"random": 0}, run="series")
    curve, *levels = figure.axes[0].lines
    assert curve.get_xydata() == pytest.approx(own.select("hours", "elo").to_numpy())
    outline = figure.axes[0].collections[0].get_paths()[0].vertices
    assert set(outline[:, 1]) == {*own["low"], *own["high"]}
    baselines = standings.players.filter(role="baseline")
    assert set(baselines["elo"]) <= {line.get_ydata()[0] for line in levels}
    assert set(baselines["name"]) <= set(texts(figure))
    assert "relative to random = 0" in figure.caption

    traces = {trace.name: trace for trace in analysis.plot(standings, against="hours").data}
    assert list(traces["series"].y) == own["elo"].to_list()


def test_each_format_is_a_column_wide_and_the_same_command_gives_the_same_file():
    report = command_json("plot", two_runs(), "--out", "figure.pdf")
    assert report["caption"].startswith("Elo over training.")
    assert re.search(r"Page size: +234 x", output_of("pdfinfo", "figure.pdf"))
    figure = league.plot("league")
    assert figure.to_bytes("pdf") == Path("figure.pdf").read_bytes()
    for name in ("figure.PNG", "figure.svg"):
        Path(name).write_bytes(figure.to_bytes(name[-3:].lower()))
    for name in ("figure.PNG", "figure.svg", "figure.pdf"):
        command("plot", "league", "--out", name, "--width", 4)
    assert Image.open("figure.PNG").width == 1200
    assert 'width="288pt"' in Path("figure.svg").read_text()


def test_names_stay_text_in_embedded_fonts_also_when_the_user_saves_the_figure():
    if not output_of("fc-list", ":charset=56f4"):
        missing("a font for Chinese")
    names = ["_hidden", r"$x^2$ \$ %", "$", "围棋"]
    runs = [it for n, name in enumerate(names) for it in checkpoints(name, [n, 100 + 30 * n])]
    figure = league.plot(rated_league("league", [*runs, baseline("a$b$", 50)]))
    figure.axes[0].set_title("My title")
    figure.savefig("figure.pdf")
    read = output_of("pdftotext", "figure.pdf", "-").splitlines()
    assert {*names, "a$b$", "My title"} <= set(read)
    fonts = output_of("pdffonts", "figure.pdf").splitlines()[2:]
    assert len(fonts) == 2
    assert all(re.search(r"CID .* yes yes yes", font) for font in fonts)
    assert not figure.warnings
    league.plot("league", "ranking.pdf", kind="ranking")
    assert "围棋/100" in output_of("pdftotext", "ranking.pdf", "-")


def test_a_character_that_no_font_has_is_spelt_out(monkeypatch):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    figure = league.plot(rated_league("league", [baseline("围", 0), baseline("b", 50)]))
    assert "[U+56F4]" in texts(figure)
    assert "No font on this machine has 围" in figure.warnings[0]


def test_the_users_settings_neither_change_nor_are_changed():
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        before = _settings()
        figure = league.plot(two_runs(), "figure.png")
        assert _settings() == before
    assert figure.axes[0].yaxis.label.get_size() == 8
    assert Image.open("figure.png").width == 975


def _settings():
    return {name: mpl.rcParams[name] for name in mpl.rcParams if name != "backend"}


def test_a_style_restyles_the_figure():
    Path("my.mplstyle").write_text("font.family: serif\naxes.prop_cycle: cycler(color='rg')\n")
    figure = league.plot(two_runs(), "figure.pdf", style="my.mplstyle")
    assert [lines(figure)[run].get_color() for run in "ab"] == ["r", "g"]
    assert re.findall(r"\+(\w+)", output_of("pdffonts", "figure.pdf")) == ["DejaVuSerif"]


def test_it_needs_neither_pyplot_nor_torch():
    command = ["-X", "importtime", "-m", "goleague.league", "plot", two_runs(), "--out", "a.pdf"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = set(re.findall(r"\| +([\w.]+)", done.stderr))
    assert "matplotlib.figure" in imported
    assert not imported & {"matplotlib.pyplot", "torch", "plotly.graph_objs._figure"}


def test_many_runs_with_long_names_stay_legible_in_grey_and_the_rest_is_named():
    name = "experiments_2026_resnet20_b256_cosine_schedule_warmup{}_dirichlet_alpha_0.03".format
    runs = [it for n in range(15) for it in checkpoints(name(n), [n, 100 + 20 * n])]
    engines = [baseline(f"katago@model=g170-b6c96-s175395328,visits={n}", 40 * n) for n in range(6)]
    apart = [baseline("x", 100), baseline("y", 0)]
    figure = league.plot(rated_league("league", runs + engines, apart, games=4), kind="elo")
    (legend,) = figure.legends
    pens = {(it.get_marker(), it.get_markerfacecolor() == "white") for it in legend.legend_handles}
    assert len(pens) == len({it.get_text() for it in legend.texts}) == 14
    lightness = [ImageColor.getcolor(it.get_color(), "L") for it in legend.legend_handles[:4]]
    assert min(np.diff(sorted(lightness))) > 50

    assert figure.warnings == (
        f"Not drawn: {name(14)} (a figure holds 14 curves); x, y (no games link them to the rest).",
    )
    assert "".join(figure.get_supxlabel().split()) == "".join(figure.warnings[0].split())
    figure.to_bytes("png")
    figure.draw_without_rendering()
    labels = [*legend.texts, *figure.axes[0].texts, *figure.texts]
    boxes = [label.get_window_extent() for label in labels]
    assert len(boxes) == 14 + 6 + 1
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert min(label.get_size() for label in labels) > 6
    assert figure.get_figheight() < 6


def test_an_interval_without_a_limit_runs_to_the_edge_and_ends_in_an_arrow():
    standings = league.rate(rated_league("league", checkpoints("a", [0, 50, 3000])))
    assert standings.players["high"].null_count() == 1
    axes = league.plot(standings).axes[0]
    top = axes.get_ylim()[1]
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == top
    (arrow,) = (line for line in axes.lines if line.get_gid() == "no-limit")
    assert arrow.get_xydata().tolist() == [[200, top]]
    (arrow,) = (it for it in analysis.plot(standings).data if it.hovertext == "no limit")
    assert (arrow.x, arrow.y) == ((200,), (top,))


def test_seeds_give_a_comparison_and_one_seed_gives_no_band():
    gains = {"a/1": 200, "a/2": 240, "b/1": 90}
    runs = [it for run, gain in gains.items() for it in checkpoints(run, [0, gain / 2, gain])]
    figure, compared = league.plot(rated_league("league", runs)), league.compare("league")
    mean = compared.curves.filter(method="a")
    assert lines(figure)["a (2 seeds)"].get_ydata() == pytest.approx(mean["elo"].to_numpy())
    (band,) = figure.axes[0].collections
    assert set(band.get_paths()[0].vertices[:, 1]) == {*mean["low"], *mean["high"]}
    assert figure.warnings == ("Not drawn: an interval for b (one seed).",)

    at_the_end = league.compare("league", by="last")
    seeds, means = league.plot(at_the_end).axes[0].lines
    assert sorted(seeds.get_xdata()) == sorted(at_the_end.runs["elo"])
    assert list(means.get_xdata()) == list(analysis.plot(at_the_end).data[-1].x)
    assert list(means.get_xdata()) == at_the_end.methods["elo"].to_list()


def test_budgets_give_a_scaling_curve_against_them_or_against_a_cost():
    figure, scaling = league.plot(budgets()), stored_scaling("budgets")
    assert lines(figure)["net"].get_xydata() == pytest.approx(
        scaling.points.select("budget", "elo").to_numpy()
    )
    assert {"Visits a move, log scale", "engine"} <= set(texts(figure))
    with pytest.raises(LeagueError, match="--watts"):
        league.plot("budgets", against="joules")

    joules = pl.col("name").replace_strict(
        {"net@visits=8": 0.5, "net@visits=32": 2.0}, default=None, return_dtype=pl.Float64
    )
    players = scaling.standings.players.with_columns(
        joules_per_move=joules, joules_source=pl.lit("estimate")
    )
    measured = replace(scaling, standings=replace(scaling.standings, players=players))
    figure = league.plot(measured, against="joules")
    assert list(lines(figure)["net"].get_xdata()) == [0.5, 2]
    assert "Joules a move (estimated)" in figure.axes[0].get_xlabel()
    assert figure.warnings == ("Not drawn: net@visits=2 (this cost is unknown or 0).",)
    assert "estimated" in analysis.plot(measured, against="joules").layout.xaxis.title.text


def test_imported_games_give_their_openings_on_boards():
    games = [
        record(line, 9, 2000 + n) for n in range(3) for line in ["E5 C3"] * (n + 1) + ["D4 F6"]
    ]
    folder = league.import_games(save("games.sgf", *games), "league").league
    curve, board = league.plot(folder, top=1).axes
    shares = league.openings(folder, top=1).frequency["share"]
    assert list(curve.lines[0].get_ydata()) == shares.to_list()[:3]
    assert (board.texts[0].get_text(), board.texts[0].get_position()[0]) == ("1", 4)
    command("openings", folder, "--plot", "lines.svg")
    assert "<!-- Year -->" in Path("lines.svg").read_text()


def test_the_other_results_have_both_kinds_of_figure():
    history = pl.read_csv(REFERENCE.parents[2] / "league/series/training.csv")
    trials = pl.DataFrame({"cpuct": [1.0, 2.0], "elo": [-5.0, 7.0]})
    rest = dict.fromkeys(["out", "record", "recipe", "rules", "checkpoint", "steps", "games"])
    hours = dict.fromkeys(["hours", "cpu_hours", "gpu_hours"])
    scores = CheckpointScores("a", policy=0.8, value=None, untold=(), heads=None)
    results = [
        (league.Training(history=history, **rest, **hours), "y", history["policy_loss"].to_list()),
        (
            league.Tuning(
                player="a", options={"cpuct": 2}, trials=trials, confirmation=None, league=None
            ),
            "y",
            [-5, 7],
        ),
        (league.Check(True, (), (scores,), ()), "x", [0.8]),
    ]
    for result, axis, values in results:
        assert list(getattr(league.plot(result).axes[0].lines[0], f"get_{axis}data")()) == values
        assert list(analysis.plot(result).data[0][axis]) == values


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--out a.jpg", r"must end in \.pdf, \.svg or \.png"),
        ("--kind curve", "kind.*elo"),
        ("--against hours", "cannot be drawn against hours. Give --against one of steps, order"),
        ("--run c", "no run 'c'. The runs are: a, b"),
        ("--top 3", "--top does not apply .* --kind openings or joseki"),
        ("--kind scaling", "league scale"),
        ("--kind losses", "No loss"),
        ("--width 0", "width"),
        ("--style absent", "The style cannot be used"),
    ],
)
def test_bad_flags_are_explained_and_write_nothing(flags, message):
    with pytest.raises(LeagueError, match=message):
        command("plot", two_runs(), "--out", "a.pdf", *flags.split())
    assert not list(Path().glob("a.*"))
