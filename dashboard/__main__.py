"""The server that `league dashboard` starts. It takes Streamlit's flags, `--`, then our own."""

import sys
import threading
from pathlib import Path

from streamlit.web import cli

from goleague.dashboard import leagues

if __name__ == "__main__":
    own = sys.argv[sys.argv.index("--") + 1 :]
    threading.Thread(target=leagues.warm_up, args=[own], daemon=True).start()
    cli.main(["run", str(Path(__file__).with_name("app.py")), *sys.argv[1:]], prog_name="streamlit")
