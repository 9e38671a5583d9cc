"""One module for each page, with a function `show` that takes a LeagueView."""
