"""Chooses the figure for the result of a command."""

import plotly.graph_objects as go

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.figures import games, networks
from goleague.analysis.openings.sequences import Sequences
from goleague.analysis.opinions import Opinions
from goleague.analysis.review import Review
from goleague.analysis.style import Style


def plot(finding: Sequences | Style | Opinions | Accuracy | Review) -> go.Figure:
    """Return the figure that `--plot` writes."""
    match finding:
        case Sequences():
            return games.plot_sequences(finding)
        case Style():
            return games.plot_style(finding)
        case Review():
            return games.plot_review(finding)
        case Opinions():
            return networks.plot_opinions(finding)
        case Accuracy():
            return networks.plot_accuracy(finding)
    raise TypeError(f"there is no figure of a {type(finding).__name__}")
