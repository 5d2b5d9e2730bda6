"""Training and measuring the generated explainer."""
