"""The parts of UCI, the Universal Chess Interface, and of shogi's USI that need no rules.

`client.py` plays against an engine. `server.py` is the other end, where one of our players is the
engine: its `controller.py` reads the commands, and `commands.py` carries them out. Each game
subclasses the client and the commands.
"""
