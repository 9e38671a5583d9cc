"""The chart of a comparison: each method's mean over its seeds, and the seeds themselves."""

import polars as pl

from goleague.analysis.charts.chart import (
    MOST_CURVES,
    Chart,
    Curve,
    CurvePanel,
    DotPanel,
    omitted,
)
from goleague.analysis.charts.elo import HIGH, LOW, TRAINING_TITLES, baseline_levels, open_end_notes
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.comparison import Comparison
from goleague.analysis.formatting import counted

_INTERVAL = [pl.when(pl.col("runs") > 1).then(end).name.keep() for end in (LOW, HIGH)]
_MOST_METHODS_WITH_SEEDS = 4


def comparison_chart(comparison: Comparison, log: bool | None = None) -> Chart:
    methods = comparison.methods
    labels = {
        n: f"{n} ({counted(runs, 'seed')})" for n, runs in methods.select("name", "runs").rows()
    }
    alone = methods.filter(runs=1)["name"]
    with_seeds = comparison.curves.filter(pl.col("runs") > 1)
    has_curves = comparison.curves.drop_nulls("at")["method"].is_duplicated().any()
    panel, notes, omissions = (
        _over_training(comparison, labels, log) if has_curves else _side_by_side(comparison, labels)
    )
    return Chart(
        title="Each method's mean Elo over its seeds",
        panels=[panel],
        notes=[
            "The 95% intervals allow for the luck of seeds and of games.",
            *notes,
            *open_end_notes(pl.concat([with_seeds, comparison.baselines], how="diagonal")),
            zero_sentence(comparison),
        ],
        omissions=[f"an interval for {it}" for it in omitted(alone, "one seed")] + omissions,
    )


def zero_sentence(comparison: Comparison) -> str:
    error = comparison.zero_error
    left_out = f", whose own error of ±{error:,.0f} Elo shifts all methods alike" if error else ""
    return f"Elo is relative to {comparison.zero}{left_out}."


def _over_training(
    comparison: Comparison, labels: dict[str, str], log: bool | None
) -> tuple[CurvePanel, list[str], list[str]]:
    """Styles go by the methods' names, so that they stay the same if the ranking changes."""
    names, curves = list(labels), []
    has_seeds = len(names) <= _MOST_METHODS_WITH_SEEDS
    for style, name in enumerate(sorted(names[:MOST_CURVES])):
        mean = comparison.curves.filter(method=name).sort("at")
        curves.append(Curve(mean.select(*_INTERVAL, x="at", y="elo"), labels[name], style))
        seeds = comparison.runs.filter(method=name).sort("at").partition_by("run")
        for seed in seeds if has_seeds and len(seeds) > 1 else ():
            curves.append(Curve(seed.select(name="run", x="at", y="elo"), "", style, mode="faint"))
    levels, far = baseline_levels(comparison.baselines, curves)
    times = pl.concat(curve.points["x"] for curve in curves)
    x_axis = XAxis.of(times, TRAINING_TITLES[comparison.axis], log)
    panel = CurvePanel(x_axis=x_axis, y_title="Elo", curves=curves, levels=levels)
    dropped = omitted(names[MOST_CURVES:], f"a figure holds {MOST_CURVES} curves")
    notes = ["The thin lines are single seeds."] * any(it.mode == "faint" for it in curves)
    return panel, notes, [*dropped, *far]


def _side_by_side(
    comparison: Comparison, labels: dict[str, str]
) -> tuple[DotPanel, list[str], list[str]]:
    means = comparison.methods.select(*_INTERVAL, label=pl.col("name").replace(labels), value="elo")
    baselines = comparison.baselines.drop_nulls("elo").select(LOW, HIGH, label="name", value="elo")
    rows = pl.concat([means, baselines], how="diagonal_relaxed").sort("value", descending=True)
    seeds = comparison.runs.filter(pl.col("at").eq_missing(comparison.at))
    samples = seeds.select(label=pl.col("method").replace(labels), value="elo")
    panel = DotPanel(rows=rows, samples=samples, x_title="Elo")
    return panel, ["The small marks are single seeds."], []
