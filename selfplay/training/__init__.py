"""Trains a network with one loop, which a recipe configures. A `GameRunner` plays its games."""
