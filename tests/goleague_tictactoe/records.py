"""Game records as text."""

from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.record_format import RecordFormat
from goleague.selfplay.core.text_files import decode_text


class TabLines(RecordFormat):
    """One game a line: its name, White, Black, the winner and the moves, with tabs between."""

    name, suffixes = "tic-tac-toe", (".ttt",)

    def parse(self, data):
        for line in filter(str.strip, decode_text(data).split("\n")):
            try:
                name, white, black, winner, text = line.split("\t")
                moves = [self.game.parse_move(word) for word in text.split()]
            except ValueError as error:
                yield f"it is not five fields that end with the moves ({error})."
                continue
            players = {"white": white or None, "black": black or None}
            winner = winner if winner in ("B", "W", "draw") else None
            info = {"GN": name} if name else {}
            yield GameRecord.of(self.game, moves, **players, winner=winner, info=info)

    def write(self, record, reasons=(), annotations=None):
        moves = " ".join(map(self.game.format_move, record.moves.tolist()))
        fields = record.info.get("GN"), record.white, record.black, record.winner, moves
        return "\t".join(field or "" for field in fields).encode() + b"\n"
