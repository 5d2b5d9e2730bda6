"""Reading long texts: aligning their sentences, judging the aligned pieces, and summing up."""
