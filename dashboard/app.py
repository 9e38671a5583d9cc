"""The script that Streamlit runs on every interaction."""

from goleague.dashboard.page_layout import main

if __name__ == "__main__":
    main()
