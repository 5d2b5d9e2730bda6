"""`parasure report`: a page about a scored file."""
