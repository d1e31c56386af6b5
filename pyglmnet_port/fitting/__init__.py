"""Argument validation, scaling, null models and storage selection; returns paths as arrays."""
