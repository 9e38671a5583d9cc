"""Turns tables of games into files and findings. It has no public names."""

__all__: list[str] = []
