"""The chart of each player's score against each other."""

import polars as pl

from goleague.analysis.charts.chart import Chart, ScorePanel
from goleague.analysis.formatting import abbreviated, counted

_LONGEST_NAME, _LONGEST_RUN, _MOST_IN_COLUMN = 24, 12, 8


def scores_chart(pairs: pl.DataFrame, players: pl.DataFrame) -> Chart:
    """`players` are in the order of the rows. The cells keep their `name` and `opponent`."""
    place = {name: index for index, name in enumerate(players["name"])}
    pairs = pairs.filter(pl.col("name", "opponent").is_in(list(place)).pipe(pl.all_horizontal))
    texts = [
        f"{it['name']}\nagainst {it['opponent']}\n{it['score']:.0%} in "
        f"{counted(it['games'], 'rated game')}; expected {it['expected']:.0%}"
        for it in pairs.iter_rows(named=True)
    ]
    cells = pairs.select("name", "opponent", "score", is_framed="surprising").with_columns(
        row=pl.col("name").replace_strict(place),
        column=pl.col("opponent").replace_strict(place),
        text=pl.Series(texts, dtype=pl.String),
    )
    labels = [f"{label} · {number}" for number, label in enumerate(_row_labels(players), 1)]
    panel = ScorePanel(labels=labels, cells=cells)
    return Chart(title="Cross-table", panels=[panel], is_wide=len(labels) > _MOST_IN_COLUMN)


def _row_labels(players: pl.DataFrame) -> list[str]:
    """A checkpoint with a long name is called by its run and its steps, if that is as clear."""
    is_long = pl.col("name").str.len_chars() > _LONGEST_NAME
    timed = players.filter(is_long).drop_nulls(["curve", "steps"])
    timed = timed.filter(pl.struct("curve", "steps").is_unique())
    runs = abbreviated(timed["curve"].to_list(), _LONGEST_RUN)
    others = players.join(timed, "name", "anti")["name"].to_list()
    labels = dict(zip(others, abbreviated(others, _LONGEST_NAME), strict=True))
    for (name, steps), run in zip(timed.select("name", "steps").rows(), runs, strict=True):
        labels[name] = f"{run} {steps:,}"
    return [labels[name] for name in players["name"]]
