"""A GTP engine that misbehaves to order: `mock_engine.py BEHAVIOUR [N] [ANYTHING...]`.

It goes wrong at the Nth `genmove` of its life. Until then it plays the first point that nobody
has played on, or passes.
"""

import os
import subprocess
import sys
import time

behaviour = sys.argv[1]
nth = int(sys.argv[2]) if len(sys.argv) > 2 else 1
size, used, asked = 19, [], 0


def misbehave():
    if behaviour == "crash":
        sys.exit("segmentation of the soul")
    if behaviour == "hang":
        subprocess.run(
            [sys.executable, "-c", "import time; time.sleep(600)", *sys.argv], check=True
        )
    while behaviour == "flood":
        os.write(2, b"x" * 65536)
    if behaviour == "babble":
        print("thinking hard...", flush=True)
    if behaviour == "chatty":
        os.write(2, b"y" * 300_000)
    if behaviour == "busy":  # A child does the work, and the report comes in two pieces.
        if not os.fork():
            while time.process_time() < 0.05:
                pass
            os._exit(0)
        os.write(2, b"New playouts: 1")
        os.wait()
        os.write(2, b"2\n")
    if behaviour == "slow":
        time.sleep(0.5)
    replies = {"nonsense": "Z99", "resign": "RESIGN", "pass": "PASS", "illegal": "".join(used[-1:])}
    return replies.get(behaviour)


for line in sys.stdin:
    command, *arguments = line.split()
    reply = ""
    if command == "boardsize":
        size = int(arguments[0])
    elif command == "clear_board":
        used = []
    elif command == "play":
        used += [arguments[1]] if arguments[1] != "pass" else []
    elif command == "name":
        reply = os.environ.get("MOCK_NAME", "")
    elif command == "list_commands":
        reply = os.environ.get("MOCK_COMMANDS", "genmove\ntime_settings")
    elif command == "time_settings":
        behaviour = "resign"  # So that a test can tell.
    elif command == "kgs-genmove_cleanup":
        reply = "A1"
    elif command == "version":
        reply = os.environ.get("MOCK_VERSION", "1.0")
    elif command == "genmove":
        asked += 1
        # Bottom-row points only: few enough that none of them can be suicide for long.
        free = [f"{c}1" for c in "ABCDEFGHJKLMNOPQRST"[:size] if f"{c}1" not in used]
        crowded = {f"{c}2" for c in "ABCDEFGHJKLMNOPQRST"} & set(used)
        safe = [point for point in free if f"{point[0]}2" not in crowded]
        reply = (misbehave() if asked >= nth else None) or (safe[0] if safe else "pass")
        used += [reply] if reply.lower() != "pass" else []
    print(f"= {reply}\r\n", flush=True)
