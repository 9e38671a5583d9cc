"""The script that Streamlit runs for each view."""

from goleague.dashboard.frame import main

main()
