"""The Streamlit pages that show a league. They compute nothing, and have no public names."""

__all__: list[str] = []
