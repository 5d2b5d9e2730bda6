"""Measuring a calibrated model on labelled rows."""
