"""What each figure shows, as data. `figures` draws it for a screen, and `printing` for paper."""
