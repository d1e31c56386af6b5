"""Validation of the data of a model, and its conversion to arrays."""
