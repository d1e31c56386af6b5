"""Coordinate descent on arrays (Friedman, Hastie and Tibshirani 2010, JSS 33(1)).

`coordinate_descent` and `screening` serve every family and every storage format in `columns`. A
family adds only its quadratic approximation, as a model that `path` solves at each lambda.
"""
