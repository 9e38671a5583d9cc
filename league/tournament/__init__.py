"""The commands that play games, and the set-up and game loop that they share."""
