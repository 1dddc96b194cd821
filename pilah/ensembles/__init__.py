"""Combining trials: which members, how to weigh them, calibration and thresholds."""
