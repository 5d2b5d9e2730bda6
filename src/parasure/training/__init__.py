"""Fine-tuning pair classifiers, distilling a student, and training the generated explainer."""
