"""Who can play: descriptions of players, and GTP engines as processes."""
