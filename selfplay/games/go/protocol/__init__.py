"""Both ends of GTP 2, the Go Text Protocol.

`gtp_client.py` plays against another engine, which `presets.py` and `gtp_process.py` start.
`commands.py` answers a controller, which makes one of our players an engine.
"""
