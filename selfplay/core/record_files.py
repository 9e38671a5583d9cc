"""Find and read record files in folders and archives. An archive is never unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

from goleague.selfplay.core.errors import LeagueError, describe
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_format import RecordFormat

MAX_BYTES = 1 << 30
MAX_EXPANSION, MAX_ARCHIVE_DEPTH = 300, 3
_ALWAYS_ALLOWED, _HEAD_BYTES, _FIRST_MEMBERS = 32 << 20, 4096, 100

_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz", ".tbz2", ".txz")
_UNREAD_ARCHIVES = (".7z", ".rar", ".zst")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz)$")
_HIDDEN = re.compile(r"(^|/)(\.[^./]|__MACOSX/)")
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)
_TOO_LARGE = "it is over the limit of 1 GB for one file of records. Split it."


class FoundRecord(NamedTuple):
    """A record, and where it was read."""

    source: str
    """The file; in an archive, `archive!member`; in a collection, with `#number`."""
    record: GameRecord


class SkippedFile(NamedTuple):
    """A file, or one record in a file, that cannot be read."""

    source: str
    cause: str


_Files: TypeAlias = Iterator[tuple[str, bytes] | SkippedFile]


class _WantedFiles(NamedTuple):
    """Which files are looked for. The fields are as in a RecordFormat."""

    name: str
    suffixes: tuple[str, ...]
    unread_suffixes: tuple[str, ...]
    reads_cut_files: bool

    @classmethod
    def of(cls, records: RecordFormat, extra_suffixes: tuple[str, ...] = ()) -> "_WantedFiles":
        suffixes = records.suffixes + extra_suffixes
        return cls(records.names, suffixes, records.unread_suffixes, records.reads_cut_files)


class _TooLarge(Exception):
    """A file expands past its allowance."""


@dataclass
class _Allowance:
    """How many more bytes may come out of one file on disk."""

    left: int

    def spend(self, count: int) -> None:
        self.left -= count
        if self.left < 0:
            raise _TooLarge(
                f"it expands past the limit of {MAX_EXPANSION} times its size. If you trust it, "
                "unpack it yourself."
            )


def has_records(path: Path, records: RecordFormat) -> bool:
    """Tell whether a path is named like a record file or an archive, or is a folder with one."""
    kind = _WantedFiles.of(records)
    return any(_walk(path, kind)) if path.is_dir() else _has_suffix(path.name, kind)


def has_own_files(path: Path, records: RecordFormat) -> bool:
    """Tell whether a path has a file with the format's ending, going by an archive's first names.

    An archive that cannot be read has none. Reading its records says why.
    """
    for file in _walk(path, _WantedFiles.of(records)) if path.is_dir() else [path]:
        with suppress(*_DAMAGE, tarfile.TarError, zipfile.BadZipFile):
            is_archive = _ends_in(file.name, _ARCHIVES) and file.is_file()
            names = _names_in(file) if is_archive else [file.name]
            if any(_ends_in(name, records.suffixes) for name in names):
                return True
    return False


def has_unread_files(path: Path, records: RecordFormat) -> bool:
    """Tell whether a path has a file in one of the game's formats that an import does not read."""
    files = _walk(path, _WantedFiles.of(records)) if path.is_dir() else [path]
    others = records.unread_suffixes + records.book_suffixes
    return any(_ends_in(file.name, others) for file in files)


def _ends_in(name: str, suffixes: tuple[str, ...]) -> bool:
    return _COMPRESSED.sub("", name.lower()).endswith(suffixes)


def _names_in(file: Path) -> Iterator[str]:
    if zipfile.is_zipfile(file) and not tarfile.is_tarfile(file):
        with zipfile.ZipFile(file) as zipped:
            yield from zipped.namelist()
    else:
        with tarfile.open(file) as archive:
            yield from (member.name for member in islice(archive, _FIRST_MEMBERS))


def looks_like(path: Path, records: RecordFormat) -> bool:
    """Tell whether a file begins as those of the format do."""
    with suppress(OSError):
        if records.common_mark and path.is_file():
            with path.open("rb") as file:
                return bool(re.search(records.common_mark, file.read(_HEAD_BYTES)))
    return False


def read_records(
    paths: Iterable[Path], records: RecordFormat
) -> Iterator[FoundRecord | SkippedFile]:
    """Yield every record in these files, folders and archives. Its moves are not yet checked."""
    for file in record_files(paths, records):
        if isinstance(file, SkippedFile):
            yield file
        else:
            yield from parse_records(*file, records)


def parse_records(
    name: str, data: bytes, records: RecordFormat
) -> Iterator[FoundRecord | SkippedFile]:
    """Yield the records in one file. If it has several, their sources are numbered."""
    entries = records.parse(data)
    entry: GameRecord | str | None = next(entries, records.no_record)
    number = 1
    while entry is not None:
        following = next(entries, None)
        source = name if following is None and number == 1 else f"{name}#{number}"
        yield SkippedFile(source, entry) if isinstance(entry, str) else FoundRecord(source, entry)
        entry, number = following, number + 1


def record_files(
    paths: Iterable[Path], records: RecordFormat, extra_suffixes: tuple[str, ...] = ()
) -> _Files:
    """Yield the name and bytes of each file. A file that is given by name may have any ending."""
    return _files(list(paths), _WantedFiles.of(records, extra_suffixes))


def _files(paths: list[Path], kind: _WantedFiles) -> _Files:
    if absent := [path for path in paths if not path.exists()]:
        raise LeagueError(
            f"{absent[0]} does not exist. Give {kind.name} files, folders or archives."
        )
    for path in paths:
        files = list(_walk(path, kind)) if path.is_dir() else [path]
        if not files:
            yield SkippedFile(str(path), f"{_no_file(kind)}, and no zip or tar archive.")
        for file in files:
            name = _encodable(str(file))
            try:
                if file.exists() and not file.is_file():  # A pipe could block for ever.
                    raise OSError(0, "it is not a plain file")
                size = file.stat().st_size
                with file.open("rb") as stream:
                    allowance = _Allowance(max(_ALWAYS_ALLOWED, MAX_EXPANSION * size))
                    yield from _contents(name, stream, size, allowance, kind, depth=0)
            except _TooLarge as error:
                yield SkippedFile(name, str(error))
            except OSError as error:
                yield SkippedFile(name, f"it cannot be read ({error.strerror}). Check the path.")


def _walk(folder: Path, kind: _WantedFiles) -> Iterator[Path]:
    """Yield the record files and archives in a folder, in natural order: 2 comes before 10."""
    visited = set()
    for parent, folders, files in os.walk(folder, onerror=_unlistable, followlinks=True):
        visited.add(Path(parent).resolve())
        fresh = (name for name in folders if Path(parent, name).resolve() not in visited)
        folders[:] = sorted((name for name in fresh if not _HIDDEN.match(f"{name}/")), key=_natural)
        wanted = (name for name in files if _is_wanted(name, kind))
        yield from (Path(parent, name) for name in sorted(wanted, key=_natural))


def _unlistable(error: OSError) -> None:
    raise LeagueError(f"{error.filename} cannot be read ({error.strerror}). Check its permissions.")


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _is_wanted(name: str, kind: _WantedFiles) -> bool:
    return _has_suffix(name, kind) and not _HIDDEN.search(name)


def _has_suffix(name: str, kind: _WantedFiles) -> bool:
    """Formats that are not read count too, so that such files are reported and not passed over."""
    return _ends_in(name, kind.suffixes + _ARCHIVES) or _is_unread(name, kind)


def _is_unread(name: str, kind: _WantedFiles) -> bool:
    return name.lower().endswith(kind.unread_suffixes + _UNREAD_ARCHIVES)


def _no_file(kind: _WantedFiles) -> str:
    return f"it has no {' or '.join(kind.suffixes)} file"


def _encodable(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _contents(
    name: str,
    stream: IO[bytes],
    size: int,
    allowance: _Allowance,
    kind: _WantedFiles,
    depth: int,
) -> _Files:
    if _is_unread(name, kind):
        suffix = name[name.rindex(".") :]
        yield SkippedFile(
            name, f"{suffix} files are not read. Give {kind.name}, or a zip or tar of it."
        )
        return
    try:
        head = _peek(stream)
        opener = next((opener for mark, opener in _OPENERS.items() if head.startswith(mark)), None)
        if opener:
            head = _peek(stream := opener(stream))
        is_zip, is_tar = head.startswith((b"PK\3\4", b"PK\5\6")) and not opener, b"ustar" in head
        if not (is_zip or (is_tar and b"\0" in head[:100])):
            yield from _whole(name, stream, None if opener else size, allowance, kind)
        elif depth == MAX_ARCHIVE_DEPTH:
            yield SkippedFile(
                name, f"it is inside {depth} archives, which is the limit. Unpack one."
            )
        else:
            members = (_zip_members if is_zip else _tar_members)(stream, allowance, kind)
            yield from _of_members(name, members, allowance, kind, depth + 1)
    except (*_DAMAGE, tarfile.TarError, zipfile.BadZipFile) as error:
        yield _damaged(name, error)


def _peek(stream: IO[bytes]) -> bytes:
    head = stream.read(262)  # Up to the end of a tar's mark.
    stream.seek(0)
    return head


def _whole(
    name: str, stream: Any, size: int | None, allowance: _Allowance, kind: _WantedFiles
) -> _Files:
    """Read a file to its end. `size` is None if the stream is being decompressed."""
    if size is not None:
        yield SkippedFile(name, _TOO_LARGE) if size > MAX_BYTES else (name, stream.read())
        return
    data = io.BytesIO()
    try:
        while data.tell() <= MAX_BYTES and (block := stream.read1(1 << 20)):
            allowance.spend(data.write(block))
    except EOFError:
        if kind.reads_cut_files and data.tell():
            yield name, data.getvalue()
        raise
    yield SkippedFile(name, _TOO_LARGE) if data.tell() > MAX_BYTES else (name, data.getvalue())


_Members: TypeAlias = Iterator[tuple[str, int, Callable[[], bytes]]]


def _zip_members(stream: IO[bytes], allowance: _Allowance, kind: _WantedFiles) -> _Members:
    with zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if _is_wanted(member.filename, kind)]
        allowance.spend(sum(member.file_size for member in members))
        for member in sorted(members, key=lambda member: _natural(member.filename)):
            yield member.filename, member.file_size, partial(_unzip, archive, member)


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(member.file_size)  # Without a count, a false size would be no limit.


def _tar_members(stream: IO[bytes], allowance: _Allowance, kind: _WantedFiles) -> _Members:
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        while member := archive.next():
            allowance.spend(tarfile.BLOCKSIZE + member.size)
            if member.isfile() and not member.issparse() and _is_wanted(member.name, kind):
                yield member.name, member.size, partial(_read_at, stream, member)
        if len(stream.read(tarfile.BLOCKSIZE)) < tarfile.BLOCKSIZE:  # tarfile does not check this.
            raise EOFError("it ends before its closing blocks")


def _read_at(stream: IO[bytes], member: tarfile.TarInfo) -> bytes:
    """`extractfile` takes longer to set up than a game takes to parse."""
    stream.seek(member.offset_data)
    if len(data := stream.read(member.size)) < member.size:
        raise EOFError(f"it ends inside {member.name}")
    return data


def _of_members(
    archive: str, members: _Members, allowance: _Allowance, kind: _WantedFiles, depth: int
) -> _Files:
    is_empty = True
    for member, size, read in members:
        name, is_empty = f"{archive}!{_encodable(member.removeprefix('./'))}", False
        if size > MAX_BYTES:
            yield SkippedFile(name, _TOO_LARGE)
            continue
        try:
            data = read()
        except (zipfile.BadZipFile, RuntimeError, zlib.error) as error:  # Others may be readable.
            yield _damaged(name, error)
        else:
            yield from _contents(name, io.BytesIO(data), size, allowance, kind, depth)
    if is_empty:
        yield SkippedFile(archive, f"{_no_file(kind)}.")


def _damaged(name: str, error: Exception) -> SkippedFile:
    cause = describe(error)
    return SkippedFile(
        name, f"it is damaged, cut short or locked ({cause}). Fetch or pack it again."
    )
