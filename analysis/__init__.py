"""Analyses of played games and of networks, and their figures.

The names in `__init__.pyi` are public, and are imported on first use. All else is private.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
