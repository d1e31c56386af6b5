"""Segments, and the loop that fits a model without each of them."""
