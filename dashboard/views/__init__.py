"""One module a page, each with a `show` that takes an almanac."""
