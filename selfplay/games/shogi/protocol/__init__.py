"""Both ends of USI, on the parts in `players/uci` that it shares with UCI.

`usi_client.py` plays against another engine. `greeting.py` is for `../usi_server.py`, which makes
one of our players an engine.
"""
