"""Numerical code on arrays, without labels, output or warnings.

The solvers fit a batch of training sets at once, so that folds share matrix products and no
compilation is needed. Callers select the cheapest batch representation that is accurate.
"""
