"""Chooses the chart for the result of a command."""

from typing import TypeAlias

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.charts import games, networks, players, scaling, standings, training
from goleague.analysis.charts.chart import Chart
from goleague.analysis.charts.comparison import comparison_chart
from goleague.analysis.charts.openings import openings_chart
from goleague.analysis.comparison import Comparison
from goleague.analysis.costs import COST_AXES
from goleague.analysis.openings.preferred import MOST_STUDIED
from goleague.analysis.openings.sequences import NamedSequences, Sequences
from goleague.analysis.opinions import Opinions
from goleague.analysis.results import (
    CheckLike,
    MatchLike,
    ScalingLike,
    StandingsLike,
    TrainingLike,
    TuningLike,
)
from goleague.analysis.review import Review
from goleague.analysis.style import Style
from goleague.selfplay.core.errors import LeagueError

_ROWS_A_PAGE = 7

Plottable: TypeAlias = (
    StandingsLike
    | ScalingLike
    | Comparison
    | MatchLike
    | TuningLike
    | TrainingLike
    | CheckLike
    | Sequences
    | Style
    | Opinions
    | Accuracy
    | Review
)


def chart_of(
    result: Plottable, against: str | None, log: bool | None, most_rows: int | None
) -> Chart:
    """`most_rows` limits the sequences or the games, each of which takes a panel.

    By default they are as many as fit on a page.
    """
    match result:
        case StandingsLike() if against and against in COST_AXES:
            return scaling.cost_chart(result, against, log)
        case StandingsLike() if against or standings.has_curve(result):
            return standings.elo_chart(result, against, log)
        case StandingsLike():
            return standings.ranking_chart(result)
        case ScalingLike():
            return scaling.scaling_chart(result, against, log)
        case Comparison() if against in (None, result.axis):
            return comparison_chart(result, log)
        case _ if against or log is not None:
            raise LeagueError("The axis of this figure is fixed. Leave out --against and --log.")
        case MatchLike():
            return players.match_chart(result)
        case TuningLike():
            return players.tuning_chart(result)
        case CheckLike():
            return players.check_chart(result)
        case TrainingLike():
            return training.losses_chart(result.history)
        case NamedSequences():
            return openings_chart(result, most_rows or MOST_STUDIED)
        case Sequences():
            return games.sequences_chart(result, most_rows or _ROWS_A_PAGE)
        case Style():
            return games.style_chart(result)
        case Review():
            return games.review_chart(result, most_rows or _ROWS_A_PAGE)
        case Opinions():
            return networks.opinions_chart(result)
        case Accuracy():
            return networks.accuracy_chart(result)
    raise TypeError(f"there is no figure of a {type(result).__name__}")
