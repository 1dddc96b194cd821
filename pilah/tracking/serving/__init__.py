"""A model as MLflow loads and serves it, and MLflow's own UI."""
