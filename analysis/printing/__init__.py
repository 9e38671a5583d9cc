"""Figures for print, drawn with Matplotlib. Only these modules import it."""
