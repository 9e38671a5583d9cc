"""Ask a KataGo of version 1.18 or later for outputs. conda-forge's 1.16.4 cannot give them.

Run it in `tests` as `python -m support.newer_katago PROGRAM`, which records the outputs for the
random networks again. Given networks' files too, it prints how far ours are from its own instead.
"""

import argparse
import hashlib
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.games.go.rules.state import GoState
from goleague.selfplay.networks.loading import load_network
from support.boards import play, wander
from support.katago import differences, evaluate_state, oracle
from support.katago_transformers import NETWORKS, RECORDED, write_network

OUTPUTS = "policy", "policyPass", "whiteWin", "whiteLoss", "whiteLead", "whiteOwnership"
# Three points of this position change their owner if suicide is allowed.
AREA_DEPENDS_ON_SUICIDE = "E5 E3 C4 C2 A3 A4 B5 B1 D2 D4 B2 B3 A2 E4 C3 A5 B4 A5"


def record(program, settings):
    states = [
        play(GoState(Go(5, 0.5)), AREA_DEPENDS_ON_SUICIDE),
        Go(9, 7, "simple").random_state(31, seed=1),
        Go(19, 7.5, "situational", suicide=True).random_state(150, seed=2),
    ]
    lines = []
    for name in NETWORKS:
        with tempfile.TemporaryDirectory() as folder:
            path = write_network(name, Path(folder))
            with oracle(path, program, settings) as katago:
                entry = {
                    "katago": katago.ask("version").partition("+")[0],
                    "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
                    "positions": [position(katago, state) for state in states],
                }
        lines.append(f'"{name}":{json.dumps(entry, separators=(",", ":"))}')
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def position(katago, state):
    katago.set_up(state)
    reply = katago.raw()
    return {
        "rules": asdict(state.rules),
        "moves": " ".join(to_vertex(move, state.rules.size) for move in state.moves),
        "outputs": {key: reply[key] for key in OUTPUTS},
    }


def compare(program, settings, path):
    network, found = load_network(path), []
    with oracle(path, program, settings) as katago:
        for game in (Go(9, 7, "simple"), Go(13, 6.5), Go(19, 7.5, "situational", suicide=True)):
            for state in wander(game, seed=0):
                if len(state.moves) % (2 * game.size + 1) == 1:
                    katago.set_up(state)
                    ours = evaluate_state(network, state)
                    found.append(differences(ours, katago.raw(), game.size))
    largest = ", ".join(f"{key} {max(row[key] for row in found):.1e}" for key in found[0])
    print(f"{path.name}, {len(found)} positions: {largest}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("networks", nargs="*", type=Path)
    parser.add_argument("--set", action="append", default=["useFP16=false"], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    for file in arguments.networks:
        compare(arguments.program, arguments.set, file)
    if not arguments.networks:
        record(arguments.program, arguments.set)
