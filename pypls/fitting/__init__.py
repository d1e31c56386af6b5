"""Argument validation, default options and algorithm selection."""
