"""The R-style functions of glmnet."""
