"""Both ends of UCI, on the parts in `players/uci` that do not depend on the rules.

`uci_client.py` plays against another engine. The rest is for `../uci_server.py`, which makes one
of our players an engine.
"""
