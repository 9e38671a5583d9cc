"""The top layer, kept for pages that show a league. It has no public names."""

__all__: list[str] = []
