"""Plots of linear models and principal components, drawn from arrays and labels."""
