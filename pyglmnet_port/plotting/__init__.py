"""Plots of coefficient paths, cross-validation curves and survival curves."""
