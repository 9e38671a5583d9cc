"""Answer the commands' and pages' questions about games and checkpoints, and change no league."""
