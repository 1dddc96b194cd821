"""Learning curves: how a score grows with the training rows, and what more of them would add."""
