"""Drawing sheets for people to label, and selecting rows at a false discovery rate."""
