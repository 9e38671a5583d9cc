"""Both ends of USI, on the parts in `players/uci` that it shares with UCI.

`usi_client.py` plays against another engine. `usi_commands.py` answers a GUI, which makes one of
our players an engine.
"""
