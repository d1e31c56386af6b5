"""`bestglm`: the best subset by an information criterion or by cross-validation."""
