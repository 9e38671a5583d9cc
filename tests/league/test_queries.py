"""What the dashboard's queries and a selection of games return."""

from pathlib import Path
from types import SimpleNamespace

from goleague.league.queries import evaluations


def test_a_checkpoint_that_is_a_folder_or_a_prefix_is_present(monkeypatch):
    Path("folder").mkdir()
    for name in ("file.pt", "folder/weights", "prefix.index", "prefix.data-00000-of-00001"):
        Path(name).touch()
    names = ["file.pt", "folder", "prefix"]
    weights = {name: SimpleNamespace(path=Path(name)) for name in [*names, "deleted"]}
    networks = SimpleNamespace(weights=weights, only=list)
    monkeypatch.setattr(evaluations, "all_checkpoints", lambda *_: networks)
    assert evaluations.present_checkpoints(None, None) == names
