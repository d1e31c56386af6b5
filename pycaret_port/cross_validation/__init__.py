"""Resample generation, the loop over resamples, and candidate selection."""
