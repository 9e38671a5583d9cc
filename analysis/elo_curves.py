"""The axes and the players of a curve of Elo over training, and where it crosses the baselines."""

import polars as pl

AXES = {"steps": "steps", "games": "training_games", "hours": "hours", "order": "order"}
"""The column that each axis reads."""
_ENOUGH_GAMES, _MANY_PLAYERS = 10, 10
_WIDEST_INTERPOLATED = 400  # Elo. Beyond it, one checkpoint beats the other ten times in eleven.
_CROSSINGS = {
    "baseline": pl.String,
    "curve": pl.String,
    "name": pl.String,
    "before": pl.String,
    "share": pl.Float64,
}


def axes_of(checkpoints: pl.DataFrame) -> list[str]:
    """Return the axes on which most checkpoints have a value.

    An axis comes last if they differ in their order but all have one value on it, as Maia's do.
    """
    known = {axis: checkpoints[name].count() for axis, name in AXES.items() if name in checkpoints}
    axes = [axis for axis, count in known.items() if 2 * count > len(checkpoints)]
    is_constant = {axis: checkpoints[AXES[axis]].n_unique() == 1 for axis in axes}
    return axes if is_constant.get("order", True) else sorted(axes, key=is_constant.__getitem__)


def enough_games(players: pl.DataFrame) -> int:
    """Return the fewest games with which a player is listed by default.

    It is 0, unless many players have so few games that some would top the table by luck.
    """
    has_enough = players["games"] >= _ENOUGH_GAMES
    return _ENOUGH_GAMES * (min(has_enough.sum(), (~has_enough).sum()) >= _MANY_PLAYERS)


def crossings(checkpoints: pl.DataFrame, baselines: pl.DataFrame) -> pl.DataFrame:
    """Find the first checkpoint of each `curve` above each baseline, unless it starts above it.

    `share` is the fraction of the way from the checkpoint `before` at which the curve crosses. It
    is null where the two are too far apart for a straight line to say that.
    """
    rows = []
    for curve in checkpoints.partition_by("curve"):
        names, elos = curve["name"], curve["elo"].to_numpy()
        for baseline, level in baselines.select("name", "elo").iter_rows():
            if first := int((elos > level).argmax()):
                gap = elos[first] - elos[first - 1]
                share = (level - elos[first - 1]) / gap if gap <= _WIDEST_INTERPOLATED else None
                rows.append((baseline, curve["curve"][0], names[first], names[first - 1], share))
    return pl.DataFrame(rows, _CROSSINGS, orient="row")
