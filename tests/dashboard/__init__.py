"""A package, so that its tests can share one server and one browser."""
