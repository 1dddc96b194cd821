"""MLflow: runs, saved views, the registry and serving."""
