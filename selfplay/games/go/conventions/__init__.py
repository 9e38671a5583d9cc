"""Whether a network's inputs and outputs mean what the search takes them to mean."""
