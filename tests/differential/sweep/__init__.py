"""Every data frame of six R packages, through each model function here and in live R."""
