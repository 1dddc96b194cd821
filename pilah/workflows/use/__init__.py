"""Using a registered model: predicting, evaluating and serving."""
