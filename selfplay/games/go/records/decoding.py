"""Decode an SGF file, which may name its encoding in CA, and may be damaged UTF-8.

This comes before parsing, as the second byte of a GBK, Big5 or Shift JIS character can be `]` or
a backslash. A file's CA is only a hint: it is often missing, and sometimes false.
"""

import codecs
import re
from contextlib import suppress

from goleague.selfplay.core.text_files import decode_text, detect_encoding

_DECLARED = re.compile(rb"(?<![A-Z])CA\s*\[\s*([\w-]{1,20})\s*\]")
_LEGACY = re.compile(r"cp(874|9\d\d|12\d\d)|iso8859|gb|big5|euc|shift|koi8")
_SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-1": "cp1252",
}
_GUESSES = ("gb18030", "cp932", "cp949", "big5", "euc_jp", "cp1252", "cp1251")
_SAMPLE = 200_000
_HIGH = re.compile(rb"[\x80-\xff]")
_WIDE = re.compile(rb"[\xe0-\xef][\x80-\xbf?]{2}")  # Fox's archives have `?` for some bytes.
_NARROW = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{3}")


def decode(data: bytes) -> str:
    return decode_text(data, _encoding(data))


def _encoding(data: bytes) -> str:
    if b"\0" in data[:4]:  # This is UTF-16 or UTF-32, whose bytes the tests below would misjudge.
        return detect_encoding(data)
    if data.isascii() or not (first := _HIGH.search(data)):
        return "ascii"
    sample = data[max(0, first.start() - 1000) : first.start() + _SAMPLE]
    rest, wide = _WIDE.subn(b"", sample)
    strays = len(_HIGH.findall(_NARROW.sub(b"", rest)))
    # Two bytes of GBK are often valid UTF-8 by chance, but three seldom are.
    if wide and strays <= max(2, wide // 3) and (wide > 1 or not strays):
        return "utf-8"
    if (declared := _declared(data)) and _fits(sample, declared):
        return declared if strays or _is_multibyte(declared) else "utf-8"
    if not strays:
        return "utf-8"
    import chardet  # It is slow to import, and few files need it.

    guess = chardet.detect(sample, include_encodings=_GUESSES)["encoding"]
    return _widened(guess) if guess else declared or "cp1252"


def _declared(data: bytes) -> str | None:
    """Return the encoding that CA names, if that is one from before Unicode."""
    if match := _DECLARED.search(data, 0, _SAMPLE):
        with suppress(LookupError):
            return name if _LEGACY.match(name := _widened(match[1].decode())) else None
    return None


def _widened(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return _SUPERSETS.get(name, name)


def _fits(sample: bytes, encoding: str) -> bool:
    """Tell whether the sample is in that encoding, allowing for a few damaged bytes."""
    return sample.decode(encoding, "replace").count("\ufffd") <= len(_HIGH.findall(sample)) // 8


def _is_multibyte(encoding: str) -> bool:
    return len(b"\xb0\xa1\xe0\xa1".decode(encoding, "replace")) < 4
