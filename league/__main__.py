"""`python -m goleague.league` is the `league` command."""

from goleague.league.cli import main

if __name__ == "__main__":
    main()
