"""Read games and results from records, leagues and tables, and guard files from overwriting."""
