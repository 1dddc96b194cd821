"""The MLflow store itself: a local SQLite file or a server."""
