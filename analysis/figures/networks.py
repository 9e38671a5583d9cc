"""Figures of the checkpoints' evaluations and accuracy over training."""

import plotly.graph_objects as go

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.charts.networks import accuracy_chart, opinions_chart
from goleague.analysis.figures.interactive import interactive_figure
from goleague.analysis.opinions import Opinions


def plot_opinions(opinions: Opinions, is_titled: bool = True) -> go.Figure:
    return interactive_figure(opinions_chart(opinions), is_titled)


def plot_accuracy(accuracy: Accuracy) -> go.Figure:
    return interactive_figure(accuracy_chart(accuracy))
