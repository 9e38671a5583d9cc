"""How the source is laid out and named. `docs/architecture.md` gives the reasons."""

import ast
import re
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter

import pytest

from goleague.selfplay.core.game import built_in_games
from support import ROOT

LAYERS = [  # Each imports only those below it.
    "dashboard",
    "league.__main__",
    *("league.cli", "league.bench", "league.experiments", "league.training", "league.tournament"),
    *("league.display", "league.queries", "league.standings", "league.scheduling"),
    *("league.workers", "league.io", "league.players", "league.store", "league"),
    *(f"analysis.{name}" for name in built_in_games()),
    *("analysis.figures", "analysis.printing", "analysis.charts"),
    *("analysis.openings", "analysis"),
    *("selfplay.games", "selfplay.training", "selfplay.arena", "selfplay.players"),
    *("selfplay.search", "selfplay.networks", "selfplay.core", "selfplay"),
    "ratings",
]
ONE_GAME = tuple(
    f"{top}.{name}" for top in ("selfplay.games", "analysis") for name in built_in_games()
)
# The benchmarks race each game's peers, and `gtp`, `uci`, `usi` and `fit` each serve one game.
MAY_IMPORT_GAMES = ("league.bench", "league.cli.gtp", "league.cli.uci", "league.training.fit")
METAPHORS = (
    "almanac|audition|crew|depot|entrant|foreman|hall|ledger|lesson|line-?up|lookout|nursery|"
    "parcel|recollection|rehears(e|ed|al|ing)|scoresheet|season|shelf|sitting|syllabus|ticket|venue"
)
SOURCES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for top in ("dashboard", "league", "analysis", "selfplay", "ratings")
    for path in sorted((ROOT / top).rglob("*.py"))
}


@cache
def nodes(module):
    return list(ast.walk(ast.parse(SOURCES[module].read_text())))


def imported_names(module):
    """Yield all that it imports, also inside functions and for type checking."""
    for node in nodes(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@cache
def imports(module):
    """Return the modules of ours that it imports."""
    names = (
        name.removeprefix("goleague.") for name in imported_names(module) if "goleague." in name
    )
    return {name if name in SOURCES else name.rpartition(".")[0] for name in names}


def is_within(module, packages):
    return f"{module}.".startswith(tuple(f"{package}." for package in packages))


def layer_of(module):
    return LAYERS.index(max((it for it in LAYERS if is_within(module, [it])), key=len))


def test_imports_point_down_the_layers():
    upward = [(a, b) for a in SOURCES for b in imports(a) if layer_of(b) < layer_of(a)]
    assert not upward


def test_inside_each_folder_imports_point_one_way():
    """A sub-package counts as one member of its folder."""
    graph = defaultdict(set)
    for module in SOURCES:
        for other in imports(module):
            ours, theirs = module.split("."), other.split(".")
            for depth in range(1, min(len(ours), len(theirs)) + 1):
                if ours[:depth] != theirs[:depth]:
                    graph[".".join(ours[:depth])].add(".".join(theirs[:depth]))
                    break
    assert graph["league.cli"]
    TopologicalSorter(graph).prepare()  # It raises an error that names any cycle.


def test_shared_code_reaches_a_game_only_through_its_interface():
    shared = [module for module in SOURCES if not is_within(module, ONE_GAME + MAY_IMPORT_GAMES)]
    assert not [(a, b) for a in shared for b in imports(a) if is_within(b, ONE_GAME)]


def test_ratings_are_statistics_alone():
    names = {n for m in SOURCES if is_within(m, ["ratings"]) for n in imported_names(m)}
    assert not {n for n in names if n.startswith(("torch", "numba", "sqlite3", "sgfmill"))}


def test_only_the_commands_and_their_set_up_see_the_users_settings():
    users = [m for m in SOURCES if "goleague.league.config.Settings" in set(imported_names(m))]
    commands = ("league.cli", "league.bench", "league.experiments", "league.tournament")
    assert users
    assert not [module for module in users if not is_within(module, commands)]


def test_league_has_three_loose_modules():
    loose = {path.stem for path in (ROOT / "league").glob("[!_]*.py")}
    assert loose == {"config", "progress", "tables"}


def test_every_class_has_a_name_of_its_own_and_a_docstring():
    homes, bare = defaultdict(list), []
    for module in SOURCES:
        for node in nodes(module):
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(module)
                bare += [] if ast.get_docstring(node) else [f"{module}.{node.name}"]
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}
    assert not bare


@pytest.mark.parametrize(
    "folder", ["dashboard", "league", "analysis", "selfplay", "ratings", "tests", "docs"]
)
def test_things_are_called_by_the_fields_words(folder):
    found = {
        (str(path.relative_to(ROOT)), match[0])
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".md", ".toml", ".html", ".js") and str(path) != __file__
        for match in re.finditer(
            rf"(?i)(?<![a-z])(?<!local_)({METAPHORS})s?(?![a-z])", path.read_text()
        )
    }
    assert not found
