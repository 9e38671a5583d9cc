"""The axes of a curve of Elo over training, and where such curves cross the baselines."""

import polars as pl

AXES = {"steps": "steps", "games": "training_games", "hours": "hours", "order": "order"}
"""The column that each axis reads."""
_CROSSINGS = {
    "baseline": pl.String,
    "curve": pl.String,
    "name": pl.String,
    "before": pl.String,
    "share": pl.Float64,
}


def axes_of(checkpoints: pl.DataFrame) -> list[str]:
    """Return the axes on which most checkpoints have a value."""
    return [
        axis for axis, column in AXES.items() if 2 * checkpoints[column].count() > len(checkpoints)
    ]


def crossings(checkpoints: pl.DataFrame, baselines: pl.DataFrame) -> pl.DataFrame:
    """Find the first checkpoint of each `curve` above each baseline, unless it starts above it.

    `share` is the fraction of the way from the checkpoint `before` at which the curve crosses.
    """
    rows = []
    for curve in checkpoints.partition_by("curve"):
        names, elos = curve["name"], curve["elo"].to_numpy()
        for baseline, level in baselines.select("name", "elo").iter_rows():
            if first := int((elos > level).argmax()):
                share = (level - elos[first - 1]) / (elos[first] - elos[first - 1])
                rows.append((baseline, curve["curve"][0], names[first], names[first - 1], share))
    return pl.DataFrame(rows, _CROSSINGS, orient="row")
