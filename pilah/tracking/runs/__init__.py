"""A study's trials as MLflow runs, and the saved view that shows them as a leaderboard."""
