"""Argument validation, tuning grids, model adapters and metrics."""
