"""Tables for papers, read back after pdfLaTeX or a Markdown parser has had them."""

import re
import subprocess
from pathlib import Path

import polars as pl
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from goleague import league
from goleague.league.io.latex import to_latex
from goleague.league.io.text_table import TextTable
from goleague.selfplay import LeagueError
from support import program
from support.rated_leagues import baseline, checkpoints, rated_league
from support.records import command, command_json

NAMES = [
    *("step_100", "50%", r"C:\new\input{x}", "a&b#c$d$", "~x^2", "[1]", "*star*", "a--b---c"),
    *('<i>"q"|', "!`a'", "www.example.org", ":smile:", "@me", "lr=1e-3,,"),
]
RESULTS = "black,white,result\n" + "a,b,B\n" * 3 + "a,b,draw\na,b,W\n" + "b,a,B\nb,a,W\nb,a,W\n"


def compiled(body, preamble=""):
    """Return the rows of the PDF's text, each split into its cells."""
    packages = rf"\usepackage{{booktabs,graphicx}}{preamble}\pagestyle{{empty}}"
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    )
    flags = ["-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape"]
    done = subprocess.run([program("pdflatex"), *flags, "paper.tex"], capture_output=True)
    assert done.returncode == 0, done.stdout.decode(errors="replace")
    assert b"Overfull \\vbox" not in done.stdout
    text = subprocess.check_output([program("pdftotext"), "-layout", "paper.pdf", "-"], text=True)
    return [re.split(r" {2,}", line.strip()) for line in text.splitlines() if line.strip()]


def parsed(markdown):
    """Return the rows of its tables. Any markup in a cell fails."""
    rows = []
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and token.level > 1:
            assert {child.type for child in token.children} <= {"text"}
            rows[-1].append("".join(child.content for child in token.children))
    return rows


def test_every_name_comes_back_from_latex_and_from_markdown():
    names = [*NAMES, *(f"p{n}" for n in range(50))]
    folder = rated_league(
        "league", [baseline(name, -9 * n) for n, name in enumerate(names)], reach=2
    )
    ranked = command_json("rate", folder, "--out", "table.tex")["players"]
    command("rate", folder, "--out", "table.md")
    rows = parsed(Path("table.md").read_text())
    assert rows[0][:5] == ["Player", "Elo", "95% interval", "Games", "Score"]
    expected = [[it["name"], f"{it['elo']:z.0f}".replace("-", "−")] for it in ranked]
    assert [row[:2] for row in rows[1:]] == expected

    read = ["".join(row).replace(" ", "") for row in compiled(r"\input{table}")]
    assert b"Type 3" not in subprocess.check_output([program("pdffonts"), "paper.pdf"])
    read = [
        row.replace("\u2018", "`").replace("\u2019", "'") for row in read if "Player" not in row
    ]
    assert read == ["".join(row).replace(" ", "") for row in rows[1:]]


def test_any_character_compiles_and_one_without_a_font_is_spelt_out():
    characters = [
        c for c in map(chr, [*range(0x20, 0x400), *range(0x2010, 0x2030)]) if c.isprintable()
    ]
    rows = [["".join(characters[n : n + 8])] for n in range(0, len(characters), 8)]
    table = TextTable(["Player"], [["围 \N{GREEK SMALL LETTER ALPHA}"], ["two\n\nlines"], *rows])
    Path("table.tex").write_text(to_latex([table], ["a note\n\\undefined"]))
    read = compiled(r"\input{table}")
    assert read[1:3] == [["[U+56F4] \N{GREEK SMALL LETTER ALPHA}"], ["two??lines"]]


def test_results_by_colour_count_each_side_of_each_game():
    Path("results.csv").write_text(RESULTS)
    rows = [["a", *"311201"], ["b", *"102113"]]
    report = command_json("rate", "results.csv", "--by-colour", "--out", "table.tex")
    assert [list(map(str, row.values())) for row in report["by_colour"]] == rows
    read = compiled(r"\begin{table}\centering\input{table}\caption{x\_y}\end{table}")
    assert read[0] == ["As Black", "As White"]
    assert read[2:4] == rows
    headings, *written = parsed(league.table("results.csv", by_colour=True, format="md"))
    assert (headings[4], written) == ("As White: wins", rows)
    assert "3/1/1" in command("rate", "results.csv", "--by-colour")


def test_a_comparison_has_its_methods_and_their_differences():
    gains = {"a_1/1": 200, "a_1/2": 230, "b%/1": 90, "b%/2": 60, "c/1": 10}
    runs = [it for run, gain in gains.items() for it in checkpoints(run, [0, gain])]
    folder = rated_league("league", runs)
    report = command_json("compare", folder, "--reach", 100, "--out", "table.tex")
    rows = parsed(league.table(league.compare(folder, reach=100), "table.md"))
    gap, methods = report["differences"][0], rows[1:4]
    assert [row[:2] for row in methods] == [["a_1", "2"], ["b%", "2"], ["c", "1"]]
    assert [row[2] for row in methods] == [f"{it['elo']:z.0f}" for it in report["methods"]]
    assert methods[2][3] == "needs more seeds"
    assert rows[5][:3] == ["a_1", "b%", f"{gap['elo']:+.0f}"]
    assert rows[5][3] == f"{gap['low']:.0f} to {gap['high']:.0f}".replace("-", "−")
    assert float(rows[5][4].lstrip("<")) == pytest.approx(gap["p_value"], abs=0.001)
    assert rows[-1][:2] == ["c", "not reached"]
    read = compiled(r"\input{table}")
    assert ["".join(row).replace(" ", "") for row in read] == [
        "".join(row).replace(" ", "") for row in rows
    ]


def test_a_match_writes_a_table_in_place_of_its_league_or_beside_it():
    play = ["match", "rollout@visits=8", "random", "--size", 5, "--games", 6, "--workers", 1]
    report = command_json(*play, "--out", "table.md")
    rows = parsed(Path("table.md").read_text())
    assert rows[0] == ["rollout@visits=8 against random", "Wins", "Draws", "Losses", "Score"]
    assert [row[1:4] for row in rows[1:3]] == [
        list(map(str, report[side].values())) for side in ("as_black", "as_white")
    ]
    assert report["league"] is None

    command(*play, "--out", "kept", "--table", "table.csv", "--plot", "figure.html")
    assert pl.read_csv("table.csv").sort("name").equals(league.rate("kept").by_colour.sort("name"))
    result = league.match(*play[1:3], league.Settings(games=6, out="kept", workers=1), quiet=True)
    bars = league.plot(result).axes[0].patches
    assert [3 * bar.get_width() for bar in bars[::3]] == pytest.approx(result.as_black)
    with pytest.raises(LeagueError, match="Give only one"):
        command(*play, "--out", "a.tex", "--table", "b.tex")


def test_only_our_own_unedited_files_are_replaced():
    Path("results.csv").write_text(RESULTS)
    standings = league.rate("results.csv")
    for name in ("table.tex", "table.md") * 2:
        league.table(standings, name)
    league.plot(standings, "figure.pdf")
    compiled(r"\includegraphics{figure}", r"\pdfobjcompresslevel=0")
    assert b"/Creator (league)" in Path("paper.pdf").read_bytes()
    Path("table.md").write_text(Path("table.md").read_text() + "My own words.")
    Image.new("L", (2, 2)).save("photo.png")
    Path("drawing.svg").write_text("<svg/>")
    for name in ("paper.tex", "table.md", "paper.pdf", "photo.png", "drawing.svg"):
        before = Path(name).read_bytes()
        with pytest.raises(LeagueError, match="would be lost"):
            (league.table if name.endswith(("tex", "md")) else league.plot)(standings, name)
        assert Path(name).read_bytes() == before
