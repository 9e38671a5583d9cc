"""Parse the main line of each game tree in SGF, as servers and editors really write it.

sgfmill's parser refuses many real files, takes the variations of others for games, and spends
most of its time on nodes that hold only a move. Here a run of those is a single token, and so
is a run of properties with one value and nothing odd in it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

MAX_NESTING, MAX_MOVES = 100_000, 10_000
PASS, NOWHERE = "tt", "??"

_NAME = r"[A-Za-z]{1,64}+\s*+\["
_START = re.compile(
    rf"(?P<open>\(\s*+(?:;\s*+(?:{_NAME}|[;()]|\Z)|[A-Z]{{2}}\[))|;\s*+[A-Z]{{1,2}}\["
)
_NEW_GAME = r"\(\s*+;\s*+(?:FF|GM)\["
_MOVE = r";\s*+[BW]\[[a-t]{2}\][ \n]*+"
_FOLLOWER = rf"\)|\Z|{_NAME}|(?:\(\s*+)?;\s*+(?:[;()]|\Z|{_NAME})"
_PLAIN = r"([A-Z]{1,2})\[([^\\\[\]]*+)\]"
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<moves>(?:{_MOVE})++)
      | (?P<plain>(?:(?!{_MOVE};);?{_PLAIN}\s*+(?={_FOLLOWER})){{1,1000}})
      | (?P<name>[A-Za-z]{{1,64}}+)\s*+(?=\[)
      | (?P<node>;[;\s]*(?=;)|;)
      | (?P<game>(?={_NEW_GAME}))
      | (?P<open>\({{2,}}(?=\()|\()
      | (?P<close>\))
      | (?P<bracket>[\[\]])
      | (?P<junk>[A-Za-z]++|[^A-Za-z;()\[\]]++)
    )""",
    re.VERBOSE,
)
_TEXT = re.compile(r"[^\\\]]*+(?:\\.[^\\\]]*+)*+\]", re.DOTALL)
_NEXT_VALUE = re.compile(r"\s*+\[")
_GOES_ON = re.compile(rf"\s*+(?:\[|{_FOLLOWER})")
_PLAIN_PROPERTY = re.compile(f"(;?){_PLAIN}")
_CLOSES_AGAIN = re.compile(r"[^\[\]]{0,2000}+\]")
_SWALLOWED_GAME = re.compile(rf"{_NEW_GAME}\d\Z")
_ESCAPE = re.compile(r"\\(?:\n|(.))", re.DOTALL)
_PUNCTUATION = dict.fromkeys(map(ord, ";[]"))
_SET_UP = ("AB", "AW", "AE")
_UNCLOSED = "it ends before its game tree is closed. Is the file cut short?"


@dataclass
class MainLine:
    """The properties and moves of one game tree's first variation, still as text."""

    properties: dict[str, str] = field(default_factory=dict)
    """The first value of each property, from any node. Only the root gives a C."""
    moves: str = ""
    """Each move is three letters, as in `BpdWtt`."""
    comments: dict[int, str] = field(default_factory=dict)
    """The comments, by the index of their move."""
    setup: list[tuple[str, list[str]]] = field(default_factory=list)
    """AB, AW and AE before the first move, in order."""
    later_setup: list[tuple[int, str, list[str]]] = field(default_factory=list)
    """All later ones, each with the number of moves before it."""
    fault: str | None = None
    """The cause for which the game cannot be read, if there is one."""
    _is_root: bool = True
    _node_move: int = 0  # The index of the move that this node has, or would have.

    @property
    def count(self) -> int:
        return len(self.moves) // 3

    def begin_node(self) -> None:
        self.comments.pop(self.count, None)  # The last node had no move for it.
        self._is_root &= not (self.properties or self.moves or self.setup)
        self._node_move = self.count

    def take_moves(self, nodes: str) -> None:
        self.begin_node()
        self.moves += "".join(nodes.translate(_PUNCTUATION).split())
        self._is_root, self._node_move = False, self.count - 1

    def take(self, name: str, values: list[str]) -> None:
        if name in ("B", "W"):
            point = "".join(values[0].split())
            is_point = len(point) == 2 and point.isascii()
            self.moves += name + (PASS if point.lower() in ("", "pass") else point * is_point)
            self.moves += NOWHERE * (len(self.moves) % 3)
        elif name in _SET_UP and self._node_move == 0:  # In any node, set-up precedes the move.
            self.setup.append((name, values))
        elif name in _SET_UP and any(values):
            self.later_setup.append((self._node_move, name, values))
        elif name == "C" and not self._is_root:
            self.comments[self._node_move] = values[0]
        elif not self.properties.get(name):
            self.properties[name] = values[0]


def main_lines(text: str) -> Iterator[MainLine]:
    """Yield each tree's main line. Text between and around the trees is ignored."""
    at = 0
    while start := _START.search(text, at):
        line = MainLine()
        if not start["open"]:
            line.fault = "its opening parenthesis is missing. Put a ( before its first ;."
        at = _read_tree(text, start.start() + bool(start["open"]), line)
        line.begin_node()
        yield line


def _read_tree(text: str, at: int, line: MainLine) -> int:
    """Fill in the `line`, and return where the tree ends. Its main line ends at the first `)`."""
    depth, is_main = 1, True
    while token := _TOKEN.match(text, at):
        at, kind = token.end(), token.lastgroup
        if kind == "moves" and is_main:
            line.take_moves(token[kind])
        elif kind == "node" and is_main:
            line.begin_node()
        elif kind == "plain" and is_main:
            for is_new_node, name, value in _PLAIN_PROPERTY.findall(token[kind]):
                if is_new_node:
                    line.begin_node()
                line.take(name, [value])
        elif kind == "name":
            name = _short(token[kind])
            values, at = _read_values(text, at, is_text=name not in ("B", "W", *_SET_UP))
            if not values:
                break
            if is_main:
                line.take(name, values)
        elif kind == "open":
            depth += len(token[kind])
        elif kind == "close":
            depth, is_main = depth - 1, False
        elif kind == "bracket" and is_main:
            line.fault = line.fault or f"it has a stray bracket after move {line.count}. Remove it."
        elif kind == "game":
            break
        if depth > MAX_NESTING:
            line.fault = f"it is nested over the limit of {MAX_NESTING:,} deep. Flatten it."
            return len(text)
        if is_main and line.count > MAX_MOVES:
            line.fault, is_main = f"it is over the limit of {MAX_MOVES:,} moves.", False
        if not depth:
            return at
    line.fault = line.fault or _UNCLOSED
    return at


def _short(name: str) -> str:
    """Return a property's short name: the old form `SiZe` is SZ."""
    return name if name.isupper() else "".join(filter(str.isupper, name)) or name.upper()


def _read_values(text: str, at: int, is_text: bool) -> tuple[list[str], int]:
    """Return a property's values and where they end. There are none if one is cut short."""
    values = []
    while opening := _NEXT_VALUE.match(text, at):
        start = opening.end()
        part = _TEXT.match(text, start)
        while part and is_text and _is_bare(text, part):
            part = _TEXT.match(text, part.end())
        if not part:
            return [], len(text)
        at, value = part.end(), text[start : part.end() - 1]
        if "[" in value and (swallowed := _SWALLOWED_GAME.search(value)):
            return [], start + swallowed.start()
        values.append(_ESCAPE.sub(r"\1", value) if "\\" in value else value)
    return values, at


def _is_bare(text: str, part: re.Match[str]) -> bool:
    """Tell whether the `]` that ends this part is text, which its writer failed to escape."""
    if _GOES_ON.match(text, part.end()):
        return False
    return "[" in part[0] or bool(_CLOSES_AGAIN.match(text, part.end()))
