"""Conversion of table columns to R's types, and row and column labels."""
