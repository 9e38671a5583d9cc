"""The parts of UCI, the Universal Chess Interface, that do not depend on the rules of chess.

`client.py` plays against an engine, once a game has said how positions and moves are written.
`controller.py` and `thinking.py` serve the other end, where one of our players is the engine.
"""
