"""Where MLflow keeps runs and models, and getting a model from there."""
