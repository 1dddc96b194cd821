"""What becomes of texts on their way into a model, and the words of each class."""
