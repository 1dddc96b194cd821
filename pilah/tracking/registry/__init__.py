"""MLflow's model registry: versions, their files and evidence, and the champion's history."""
