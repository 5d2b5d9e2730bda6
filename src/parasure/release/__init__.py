"""Recording runs in MLflow, registering their bundles, and choosing the champion."""
