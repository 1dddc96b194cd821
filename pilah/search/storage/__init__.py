"""Where studies are kept: their trials in Optuna's storage, and their arrays beside it."""
