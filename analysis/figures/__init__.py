"""Plotly figures, shared by the commands and the dashboard."""
