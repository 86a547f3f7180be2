"""Continuous listening: the blocks on either side of the zone engine."""
