"""What every game and every layer shares: the Game interface, compilation, errors and files."""
