"""The bootstrap and its confidence intervals, as in R's boot package."""
