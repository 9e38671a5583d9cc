"""What comes in: imported games, other leagues, and files of results."""
