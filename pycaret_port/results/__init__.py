"""What train, confusionMatrix and varImp return, and their text and plots."""
