"""A UCI engine that knows no chess: `mock_uci_engine.py LOG ANSWER...`.

It logs every command. Each `go` takes the next ANSWER, which is a fault's name or lines to print
with `;` between them. The last is repeated. It answers `usi` with the file `usi.txt` beside LOG.
"""

import sys
from itertools import chain, repeat
from pathlib import Path

GREETING = """A banner

id name Mock 1.0
option name Hash type spin default 16 min 4 max 1024
option name Own Style type combo default Very Solid var Very Solid var Wild
option name OwnBook type check default true
option name Ponder type check default true
option name EvalFile type string default
option name Clear Hash type button
uciok"""


def answer(text):
    if text == "crash":
        sys.exit("segmentation fault")
    while text in ("flood", "flood a line", "flood stderr"):
        stream = sys.stderr if text == "flood stderr" else sys.stdout
        stream.write("info string " + "x" * 60_000 + "\n" * (text == "flood"))
    if text != "hang":
        print(text.replace(";", "\r\n"), flush=True)


def main(log, *answers):
    answers = chain(answers, repeat(answers[-1]))
    for line in sys.stdin:
        with open(log, "a") as file:  # noqa: PTH123
            file.write(line)
        match line.split():
            case ["uci"]:
                answer(GREETING)
            case ["usi"]:
                answer(Path(log).with_name("usi.txt").read_text())
            case ["isready"]:
                answer("readyok")
            case ["go", *_]:
                answer(next(answers))


if __name__ == "__main__":
    main(*sys.argv[1:])
