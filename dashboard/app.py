"""The script that Streamlit runs for each view."""

from goleague.dashboard.frame import main

if __name__ == "__main__":
    main()
