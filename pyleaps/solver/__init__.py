"""Subset searches on arrays, without labels or warnings."""
