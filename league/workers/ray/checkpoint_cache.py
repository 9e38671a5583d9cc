"""A node's copies of checkpoints."""

import shutil
import tempfile
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.locks import locked
from goleague.selfplay.networks.checkpoint_files import digest_of_parts, path_of_part
from goleague.selfplay.players.specs import Contents, Weights

_IDLE_BYTES = 2 << 30
_PREFIX = "league-cache-"


class CheckpointCache:
    """Keeps the checkpoints that are in use, and up to `idle_bytes` of the latest others."""

    def __init__(self, folder: Path, origin: Path, idle_bytes: int = _IDLE_BYTES) -> None:
        """Copies go in `folder`. The coordinator's relative paths start from `origin`."""
        self._folder, self._origin, self._idle_bytes = folder, origin, idle_bytes
        self._shared: dict[Weights, Weights | None] = {}
        self._copies: OrderedDict[str, tuple[Path, int]] = OrderedDict()
        self._users: Counter[str] = Counter()

    def find(self, weights: Weights) -> Weights | None:
        """Return the weights as this node can read them, as a copy or on a shared disk, or None."""
        if weights.sha256 in self._copies:
            self._copies.move_to_end(weights.sha256)
            return replace(weights, path=self._copies[weights.sha256][0])
        if weights not in self._shared:
            self._shared[weights] = None
            with suppress(PlayerError):
                (original := replace(weights, path=self._origin / weights.path)).require_unchanged()
                self._shared[weights] = original
        return self._shared[weights]

    def add(self, weights: Weights, contents: Contents) -> None:
        """Store a copy under the file's own name, which a loader or an engine may depend on."""
        weights.require(digest_of_parts(contents))
        self._make_room()
        path = self._folder / weights.sha256 / weights.path.name
        for part, data in contents.items():
            (file := path_of_part(path, part)).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
            file.chmod(0o700)  # A `{checkpoint}` may be the engine's program itself.
        self._copies[weights.sha256] = path, sum(map(len, contents.values()))

    def hold(self, weights: Weights) -> None:
        self._users[weights.sha256] += 1

    def release(self, weights: Weights) -> None:
        self._users[weights.sha256] -= 1

    def _make_room(self) -> None:
        idle = [sha256 for sha256 in self._copies if not self._users[sha256]]
        excess = sum(self._copies[sha256][1] for sha256 in idle) - self._idle_bytes
        while excess > 0:
            path, size = self._copies.pop(idle.pop(0))
            shutil.rmtree(path.parent, ignore_errors=True)
            excess -= size


@contextmanager
def cache_directory() -> Iterator[Path]:
    """Make a temporary folder, and delete those of killed runs. One in use is known by its lock."""
    for marker in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/lock"):
        with suppress(OSError), locked(marker, wait=False):
            shutil.rmtree(marker.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        locked(Path(folder, "new"), wait=True),
    ):
        Path(folder, "new").rename(Path(folder, "lock"))
        yield Path(folder)
