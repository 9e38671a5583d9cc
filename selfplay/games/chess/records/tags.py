"""PGN's tags, and the keys that a record's `info` has for them."""

import re
from functools import lru_cache

from goleague.selfplay.core.text_files import decoded, one_line

ROSTER = ("Event", "Site", "Date", "Round", "White", "Black", "Result")
EXPORTER = "Exporter"
"""The tag that marks a file as ours."""

_SHARED_KEYS = {"Event": "EV", "Date": "DT", "Round": "RO", "GameName": "GN"}
_RESERVED = (*_SHARED_KEYS.values(), "GC", "C", "PL", "PB", "PW")
_KEYS = _SHARED_KEYS | {name: f"Tag {name}" for name in _RESERVED}
_NAMES = {key: name for name, key in _KEYS.items()}
_USUAL_SPELLINGS = {
    name.lower(): name
    for name in (*ROSTER, "FEN", "SetUp", "Variant", "Termination", "ECO", "Opening", "PlyCount")
}
_ONCE_A_GAME = {"EV", "White", "Black", "Result", "FEN"}

# A value may have quotes that are not escaped. A tag that is alone on its line may even lack some.
_TAG = (
    r'\[[ \t]*+([A-Za-z][\w+#=:-]*+)[ \t]*+(?:"((?:[^"\\\r\n]++|\\.|"(?![ \t]*+\]))*+)"[ \t]*+\]'
    r"|([^\r\n]*+)(?=[\r\n]))"
)
_BETWEEN = r"(?:[\s\0\x1a]++|\xef\xbb\xbf|[%;][^\r\n]*+)*+"
_NEXT_TAG = re.compile((_BETWEEN + _TAG).encode())
_PLAIN_SECTION = re.compile(
    rb'(?:\s*+\[[A-Za-z]\w*+ "[^"\\\0-\x1f\x7f]*+"\]){1,500}+(?=\s*+[\w*{])'
)
_PLAIN_TAG = re.compile(r'\[(\w+) "([^"]*)"')
_CONTROLS = re.compile(r"[\0-\x1f\x7f]")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_ESCAPE = re.compile(r'\\(["\\])')


def read_tags(data: bytes, at: int) -> tuple[dict[str, str], int]:
    """Return the tags that begin here, by their keys, and where they end."""
    if section := _PLAIN_SECTION.match(data, at):
        pairs = _PLAIN_TAG.findall(decoded(section[0]))
        if len(tags := {key_of(name): value for name, value in pairs}) == len(pairs):
            return tags, section.end()
    return _read_one_by_one(data, at)


def _read_one_by_one(data: bytes, at: int) -> tuple[dict[str, str], int]:
    """A tag that comes again begins another game, since games need have no moves and no result."""
    tags: dict[str, str] = {}
    while tag := _NEXT_TAG.match(data, at):
        if (key := key_of(tag[1].decode())) in tags and key in _ONCE_A_GAME:
            break
        value = decoded(tag[2]) if tag[3] is None else decoded(tag[3]).strip(' \t"“”]')
        tags[key], at = one_line(_ESCAPE.sub(r"\1", value)), tag.end()
    return tags, at


@lru_cache(1024)
def key_of(name: str) -> str:
    name = _USUAL_SPELLINGS.get(name.lower(), name[0].upper() + re.sub(r"\W", "_", name[1:]))
    return _KEYS.get(name, name)


def dotted(date: str) -> str:
    """Turn ISO's form of a date into PGN's. Any other is left as it is."""
    return date.replace("-", ".") if _ISO_DATE.fullmatch(date) else date


def format_tag(key: str, value: str) -> str:
    escaped = _CONTROLS.sub(" ", value).replace("\\", "\\\\").replace('"', '\\"')
    return f'[{_NAMES.get(key, key)} "{escaped}"]'
