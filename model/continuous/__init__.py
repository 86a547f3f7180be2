"""Continuous listening: the integer stages after the filter bank."""
