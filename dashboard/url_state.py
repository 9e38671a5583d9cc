"""Widgets whose state is kept in the page's address, so that every view can be linked to."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar

import streamlit as st

from goleague.dashboard import components
from goleague.dashboard.widgets import literal

_Option = TypeVar("_Option")
_KEPT_BY_LINKS = ("league", "anchor", "follow")
_KEPT_BY_MENU = (*_KEPT_BY_LINKS, "size", "source", "run", "since", "until", "by", "least")


def navigate(pages: Mapping[str, Any]) -> None:
    """Show the menu, and the page that the address names."""
    st.session_state["pages"] = pages
    with st.sidebar:
        components.show("history", "history")
    st.navigation(list(pages.values())).run()


def read(name: str) -> str | None:
    return st.query_params.get(name)


def current() -> dict[str, str]:
    return st.query_params.to_dict()


def number(name: str) -> int | None:
    text = read(name) or ""
    return int(text) if text.isdecimal() and len(text) < 16 else None


def write(name: str, value: object) -> None:
    if value in (None, ""):
        st.query_params.pop(name, None)
    else:
        st.query_params[name] = str(value)


def go(page: str, /, **state: object) -> NoReturn:
    st.switch_page(st.session_state["pages"][page], query_params=_query(state))


def link(label: str, page: str, /, **state: object) -> None:
    st.page_link(st.session_state["pages"][page], label=label, query_params=_query(state))


def choose(
    label: str,
    name: str,
    options: Sequence[_Option],
    default: _Option | None = None,
    *,
    show: Callable[[Any], str] = str,
    widget: Callable[..., Any] = st.selectbox,
    **looks: Any,
) -> Any:
    """Offer `options` in a widget. Only the select box shows users' text as it is."""
    values = {str(option): option for option in options}
    if (asked := read(name)) and asked not in values:
        st.toast(literal(f"{label}: {asked[:80]!r} is not a choice here, and is ignored."))
        write(name, None)
    key = _bind(name, values, default)
    changed = {"key": key, "on_change": _store, "args": (name, key), "format_func": show}
    if widget is st.selectbox and default is None:
        looks = {"index": None, "placeholder": "Any"} | looks
    return widget(label, options, **changed, **looks)


def switch(
    label: str, name: str, options: Sequence[_Option], default: _Option, **looks: Any
) -> Any:
    return choose(
        label, name, options, default, widget=st.segmented_control, required=True, **looks
    )


def choose_view(titles: Mapping[str, str], usual: str) -> str:
    """Offer the views of a page by their titles."""
    looks = {"show": titles.__getitem__, "label_visibility": "collapsed"}
    return str(switch("View", "view", list(titles), usual, **looks))


def text_input(label: str, name: str, **looks: Any) -> str:
    st.session_state[key := f"link/{name}"] = read(name) or ""
    return str(st.text_input(label, key=key, on_change=_store, args=(name, key), **looks)).strip()


def league_label(labels: list[str]) -> str:
    """Return the league in the address. The menu empties the address, so this fills it again."""
    if read("league") is None and labels:
        kept = st.session_state.get("kept", {"league": labels[0]})
        st.query_params.from_dict(kept | current())
    if read("league") in labels:
        st.session_state["kept"] = _only(_KEPT_BY_MENU)
    return read("league") or ""


def choose_league(labels: list[str]) -> str | None:
    """Return None if the address names no such league. A change of league clears other choices."""

    def change() -> None:
        st.query_params.from_dict({"league": st.session_state["link/league"]} | _only(["follow"]))

    key = _bind("league", {label: label for label in labels}, None)
    return st.selectbox("League", labels, key=key, on_change=change)


def toggle(label: str, name: str, usual: bool = True, **looks: Any) -> bool:
    """The address says `on` or `off` only where that is not the usual state."""
    word = "off" if usual else "on"

    def change() -> None:
        write(name, None if st.session_state[key] == usual else word)

    key = _bind(name, {word: not usual}, usual)
    return st.toggle(label, key=key, on_change=change, **looks)


def _bind(name: str, values: Mapping[str, object], default: object) -> str:
    st.session_state[key := f"link/{name}"] = values.get(read(name) or "", default)
    return key


def _store(name: str, key: str) -> None:
    write(name, st.session_state[key])


def _query(state: Mapping[str, object]) -> dict[str, str]:
    whole = {**_only(_KEPT_BY_LINKS), **state}
    return {name: str(it) for name, it in whole.items() if it is not None}


def _only(names: Sequence[str]) -> dict[str, str]:
    return {name: it for name, it in current().items() if name in names}
