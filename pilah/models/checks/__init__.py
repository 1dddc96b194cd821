"""What a model remembers of its training data, and the checks of new rows against that."""
