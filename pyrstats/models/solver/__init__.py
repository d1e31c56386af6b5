"""Numerical code on arrays, without labels, output or warnings."""
