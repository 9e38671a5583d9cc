"""Readers of the network files of other Go programs."""
