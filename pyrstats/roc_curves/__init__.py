"""ROC curves and classifier performance, as in the R packages pROC and ROCR."""
