"""Batched PUCT: many games advance together, one leaf each."""
