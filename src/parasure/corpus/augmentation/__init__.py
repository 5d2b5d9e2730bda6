"""More training rows: edits of training pairs by the labelling guide, and other corpora."""
