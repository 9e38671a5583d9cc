"""UCI, as a client of engines and as a server for GUIs."""
