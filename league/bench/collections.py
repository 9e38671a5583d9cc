"""The collection of SGF that the benchmarks `import` and `joseki` read."""

import io
import tarfile
from pathlib import Path

import numpy as np

from goleague.league.bench.harness import Options, say
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.writer import to_sgf

_PROFESSIONAL = Path("../shared/sgf/pro19.tar.gz")
_GAMES, _MOVES = 2000, 200


def collection(options: Options, folder: Path) -> Path:
    """Return --collection, or else the professional games next to a checkout, or random games."""
    if options.collection or (_PROFESSIONAL.is_file() and not options.games):
        return options.collection or _PROFESSIONAL
    say("These are random games. --collection gives real ones.")
    rng, path = np.random.default_rng(0), folder / "random.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        for game in range(min(options.games or _GAMES, _GAMES)):
            record = GameRecord(
                size=19,
                moves=rng.permutation(361)[:_MOVES].astype(np.uint16),
                colours=Go.colours(_MOVES),
                black=f"Black {game % 50}",
                white=f"White {game % 40}",
                komi=7.5,
                winner="B",
                info={"DT": f"{1990 + game % 30}-01-01"},
            )
            member, data = tarfile.TarInfo(f"{game}.sgf"), to_sgf(record)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path
