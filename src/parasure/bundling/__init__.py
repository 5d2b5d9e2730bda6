"""From a fine-tuned model to a calibrated bundle."""
