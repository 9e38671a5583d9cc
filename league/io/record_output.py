"""Write game records as one file, as a folder with a file for each game, or as an archive."""

import io
import os
import tarfile
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias

from goleague.league.io.overwrite_guard import require_writable
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.files import written_for_user
from goleague.selfplay.core.record_format import RecordFormat

NamedRecords: TypeAlias = Iterable[tuple[str, bytes]]
"""The name that each record has as a file of its own, without an ending, and its bytes."""

_ARCHIVES = (".zip", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class RecordOutput:
    """Where records go, and in which format."""

    path: Path
    format: RecordFormat

    @classmethod
    def at(
        cls, path: Path, records: RecordFormat, inputs: Iterable[Path], others: Sequence[str] = ()
    ) -> "RecordOutput":
        """Choose the format by the path's ending, which in `x.kif.zip` is the inner one.

        Refuses a path that cannot or must not be written. `others` are further endings that the
        caller takes, for that message.
        """
        writers, archive = records.writers(), _archive_ending(path)
        suffix = Path(path.name.lower().removesuffix(archive)).suffix
        output = cls(path, writers.get(suffix, records))
        if archive and path.exists():
            raise LeagueError(f"{path} exists, and would be lost. Give another name, or delete it.")
        if output._is_folder:
            output._require_no_records()
        else:
            require_writable(
                path, [path.suffix.lower()] if archive else [*writers, *others], inputs
            )
        return output

    def require_place_for(self, count: int) -> None:
        """Refuse the path if so many games need a folder there, and none can be made."""
        if not self._needs_folder(count):
            return
        nearest = next(it for it in (self.path, *self.path.parents) if it.exists())
        if not nearest.is_dir():
            message = f"{nearest} is a file, and these games need a folder."
            raise LeagueError(message, "Give another --out.")
        if not os.access(nearest, os.W_OK):
            raise LeagueError(f"{nearest} cannot be written.", "Give another --out.")

    def write(self, records: NamedRecords, count: int) -> None:
        self.require_place_for(count)
        files = ((name + self.format.suffixes[0], data) for name, data in records)
        if archive := _archive_ending(self.path):
            with written_for_user(self.path) as file:
                (write_zip if archive == ".zip" else _write_tar)(file, files)
        elif self._needs_folder(count):
            self._write_folder(files)
        else:
            with written_for_user(self.path) as file:
                file.writelines(joined((data for _, data in records), self.format))

    @property
    def _is_folder(self) -> bool:
        return self.path.is_dir() or not self.path.suffix

    def _needs_folder(self, count: int) -> bool:
        """Where a file holds only one game, several go into a folder that has the file's name."""
        are_too_many = self.format.separator is None and count > 1
        return not _archive_ending(self.path) and (self._is_folder or are_too_many)

    def _require_no_records(self) -> None:
        """Records that are there would be overwritten, or mixed with the new ones."""
        if any(any(self.path.glob(f"*{suffix}")) for suffix in self.format.writers()):
            message = f"{self.path} has {self.format.names} files already."
            raise LeagueError(message, "Give --out a new folder.")

    def _write_folder(self, files: NamedRecords) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            for name, data in files:
                (self.path / name).write_bytes(data)
        except OSError as error:
            message = f"{self.path} cannot be written ({error.strerror})."
            raise LeagueError(message, "Give another --out.") from error


def joined(records: Iterable[bytes], record_format: RecordFormat) -> Iterator[bytes]:
    """Yield the parts of one file with these records."""
    for index, record in enumerate(records):
        yield (record_format.separator or b"") + record if index else record


def _archive_ending(path: Path) -> str:
    return next(filter(path.name.lower().endswith, _ARCHIVES), "") * (not path.is_dir())


def write_zip(file: BinaryIO, files: NamedRecords) -> None:
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files:
            archive.writestr(name, data)


def _write_tar(file: BinaryIO, files: NamedRecords) -> None:
    with tarfile.open("", "w:gz", file) as archive:
        for name, data in files:
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(data), int(time.time())
            archive.addfile(member, io.BytesIO(data))
