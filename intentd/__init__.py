"""What a trained model is: text -> features -> heads -> decision, and its files on disk."""
