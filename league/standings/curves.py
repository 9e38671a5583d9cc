"""Which curve of Elo over training each checkpoint lies on."""

from collections import Counter

import polars as pl

from goleague.league.io.result_set import ResultSet

CURVES = pl.Schema({"name": pl.String, "curve": pl.String, "order": pl.Int64})


def curves_of(source: ResultSet) -> pl.DataFrame:
    """Return each checkpoint's `curve`, which is its run under one search, and `order` in it."""
    runs = {} if source.players is None else dict(source.players.select("name", "run").iter_rows())
    labels = [runs.get(names[0]) or "checkpoints" for names in source.runs]
    rows, seen = [], Counter[str]()
    for label, names in zip(labels, source.runs, strict=True):
        search = source.descriptions.get(names[0], {}).get("search", {})
        budget = " ".join(
            f"{search[unit]:g} {unit}" for unit in ("visits", "seconds") if unit in search
        )
        curve = f"{label}, {budget or 'other'}" if labels.count(label) > 1 else label
        seen[curve] += 1
        curve += f" ({seen[curve]})" * (seen[curve] > 1)  # These differ in another setting.
        rows += [(name, curve, order) for order, name in enumerate(names, start=1)]
    return pl.DataFrame(rows, CURVES, orient="row")
