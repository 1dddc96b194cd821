"""Tests call MLflow themselves, outside pilah's settings. pytest loads this before any of them."""

import os

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "true"
