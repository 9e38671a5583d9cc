"""One module a page, each with a `show` that takes a league_view."""
