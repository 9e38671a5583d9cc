"""CSA behind the RecordFormat interface."""

from collections.abc import Iterable, Iterator, Mapping

from goleague.selfplay.core.game_record import Annotation, GameRecord
from goleague.selfplay.core.record_format import RecordFormat


class Csa(RecordFormat):
    """The Computer Shogi Association's record format."""

    name = "CSA"
    suffixes = (".csa",)

    def parse(self, data: bytes) -> Iterator[GameRecord | str]:
        raise NotImplementedError

    def write(
        self,
        record: GameRecord,
        reasons: Iterable[str] = (),
        annotations: Mapping[int, Annotation] | None = None,
    ) -> bytes:
        raise NotImplementedError
