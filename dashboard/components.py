"""Runs this folder's scripts in the browser. Each may have markup and a style of the same name."""

from pathlib import Path
from typing import Any

import streamlit as st


def show(name: str, key: str, data: object = None, *, event: str = "", style: str = "") -> Any:
    """Give the script its `data`, and return the value of the `event` that it has just sent."""
    files = {"js": name, "html": name, "css": style or name}
    paths = {kind: Path(__file__).with_name(f"{stem}.{kind}") for kind, stem in files.items()}
    sources: dict[str, Any] = {
        kind: path.read_text("utf-8") for kind, path in paths.items() if path.exists()
    }
    # Streamlit reports only the events that have a callback.
    callbacks: dict[str, Any] = {f"on_{event}_change": lambda: None} if event else {}
    return st.components.v2.component(name, **sources)(data=data, key=key, **callbacks).get(event)
