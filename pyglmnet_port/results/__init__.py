"""The result classes of glmnet, their predictions and their R-formatted text."""
