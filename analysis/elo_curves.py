"""Ratings along training."""

import polars as pl

AXES = {"steps": "steps", "games": "training_games", "hours": "hours", "order": "order"}
"""The column of each."""
_PASSINGS = {
    "baseline": pl.String,
    "curve": pl.String,
    "name": pl.String,
    "before": pl.String,
    "share": pl.Float64,
}


def axes_of(checkpoints: pl.DataFrame) -> list[str]:
    """Those that most checkpoints have a place on."""
    return [
        axis for axis, column in AXES.items() if 2 * checkpoints[column].count() > len(checkpoints)
    ]


def passings(checkpoints: pl.DataFrame, baselines: pl.DataFrame) -> pl.DataFrame:
    """The first checkpoint of each `curve` above each baseline, if the one `before` was below.

    `share` is how far between those two the curve crosses.
    """
    rows = []
    for curve in checkpoints.partition_by("curve"):
        names, elos = curve["name"], curve["elo"].to_numpy()
        for baseline, level in baselines.select("name", "elo").iter_rows():
            if first := int((elos > level).argmax()):
                share = (level - elos[first - 1]) / (elos[first] - elos[first - 1])
                rows.append((baseline, curve["curve"][0], names[first], names[first - 1], share))
    return pl.DataFrame(rows, _PASSINGS, orient="row")
