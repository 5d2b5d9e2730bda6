"""`parasure leaks`: finding the items of a test set in a training set."""
