"""The script that Streamlit runs on every interaction."""

from goleague.dashboard.frame import main

if __name__ == "__main__":
    main()
