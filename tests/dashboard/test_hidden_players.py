import shutil

import pytest

from goleague import league
from support.pages import plain


@pytest.fixture(autouse=True)
def _with_a_hidden_player(home):
    shutil.copytree(home / "data/games/own", "data/games/kept")
    league.change_players("kept", rename={"first": "withdrawn"}, hide="first", watts=65)


@pytest.mark.parametrize("page", ["progress", "standings", "games"])
def test_no_page_shows_a_hidden_player(view, page):
    app = view(f"{page}?league=kept")
    shown = [it.value.to_csv() for it in app.dataframe] + [str(it.options) for it in app.selectbox]
    shown += [it.proto.spec for it in app.get("plotly_chart")] + [plain(app.caption)]
    assert ("random" in str(shown), "withdrawn" in str(shown)) == (True, False)
    assert page == "games" or "1 player is hidden" in plain(app.caption)


def test_a_players_page_has_its_costs(view):
    metrics = {it.label: it.value for it in view("player?league=kept&name=random").metric}
    assert (float(metrics["CPU s/move"]) > 0, metrics["J/move"][0]) == (True, "~")
