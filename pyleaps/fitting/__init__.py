"""Argument validation and algorithm selection."""
