"""What each column means: features and their roles, and the label's classes."""
