"""What could flatter a score: rows of one origin, synthetic rows and leaks."""
