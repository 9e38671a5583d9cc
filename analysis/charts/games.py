"""The charts of what games show: lines over time, style over time, and a review."""

import polars as pl

from goleague.analysis.charts.chart import Chart, Curve, CurvePanel, omitted
from goleague.analysis.charts.x_axis import XAxis
from goleague.analysis.formatting import counted
from goleague.analysis.openings.frequency import PERIOD_GAMES, describe_dates
from goleague.analysis.openings.line_stats import full_name
from goleague.analysis.openings.sequences import Sequences, diagram_of
from goleague.analysis.review import Review
from goleague.analysis.style import Style
from goleague.ratings.units import Z95

_UNITS = {"corner": "corners", "board": "games"}


def sequences_chart(report: Sequences, most: int) -> Chart:
    """Chart each line on a board, beside its share over time."""
    changes = report.changes.select(report.sequences.columns)
    lines = pl.concat([report.sequences, changes]).unique(
        "moves", keep="first", maintain_order=True
    )
    panels = []
    for row in lines.head(most).iter_rows(named=True):
        curve = frequency_curve(report, row["moves"])
        panels.append(
            CurvePanel(
                x_axis=XAxis.of(curve.points["x"], report.by.capitalize()),
                curves=[curve],
                title=full_name(row) or row["vertices"],
                subtitle=describe_dates(row, report.by),
                y_title=f"of {_UNITS[report.region]}",
                is_share=True,
                includes=[0],
                diagram=diagram_of(report, row["moves"]),
            )
        )
    kind = "Corner sequences" if report.region == "corner" else "Openings"
    more = [counted(len(lines) - most, "more sequence")] * (len(lines) > most)
    return Chart(
        title=f"{kind} in {counted(report.games, 'game')}, with 95% intervals",
        panels=panels,
        omissions=[*more, *_periods_with_enough_games(report.periods)[1]],
    )


def frequency_curve(report: Sequences, key: str) -> Curve:
    periods, _ = _periods_with_enough_games(report.periods)
    shares = report.frequency.filter(moves=key).join(
        periods, "period", "semi", maintain_order="left"
    )
    name = pl.format("{}: {} times", "period", "count")
    return Curve(shares.select("low", "high", x="period", y="share", name=name))


def style_chart(style: Style) -> Chart:
    periods, omissions = _periods_with_enough_games(style.periods)
    panels = []
    for measure in style.measures:
        mean, reach = pl.col(measure.name), Z95 * pl.col(f"{measure.name}_se")
        most = 1 if measure.is_share else None
        ends = {"low": (mean - reach).clip(0, most), "high": (mean + reach).clip(0, most)}
        panels.append(
            CurvePanel(
                x_axis=XAxis.of(periods["period"], style.by.capitalize()),
                curves=[Curve(periods.select(x="period", y=mean, **ends))],
                title=measure.title,
                is_share=measure.is_share,
            )
        )
    title = f"Style in {counted(style.games, 'game')}, with 95% intervals"
    return Chart(title=title, panels=panels, columns=2, omissions=omissions)


def review_chart(review: Review, most: int) -> Chart:
    def points(moves: pl.DataFrame, game: int) -> pl.DataFrame:
        name = pl.format("{} {}", "colour", "move")
        return moves.filter(game=game).select(x="number", y="black_win", name=name)

    panels = []
    for game in review.games.head(most).iter_rows(named=True):
        moves = points(review.moves, game["game"])
        panels.append(
            CurvePanel(
                x_axis=XAxis.of(moves["x"], "Move", is_log=False),
                curves=[
                    Curve(moves),
                    Curve(points(review.mistakes, game["game"]), "Mistake", 1, mode="points"),
                    Curve(points(review.surprises, game["game"]), "Surprise", 2, mode="points"),
                ],
                title=f"{game['black'] or 'Black'} (B) against {game['white'] or 'White'} (W)",
                y_title="Black wins",
                is_share=True,
                includes=[0, 1],
            )
        )
    return Chart(
        title=f"Review by {review.network}, {counted(review.visits, 'visit')}",
        panels=panels,
        omissions=[counted(len(review.games) - most, "more game")] * (len(review.games) > most),
    )


def _periods_with_enough_games(periods: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Leave out the noisy periods with few games, unless they hold a quarter of all games."""
    is_large = pl.col("games") >= PERIOD_GAMES
    large = periods.filter(is_large)
    if len(large) < 2 or 4 * large["games"].sum() < 3 * periods["games"].sum():
        return periods, []
    small = periods.filter(~is_large)["period"].cast(pl.String)
    return large, omitted(small, f"periods with fewer than {PERIOD_GAMES} games")
