"""The generated explainer: a sequence-to-sequence model that labels a pair and says why."""
