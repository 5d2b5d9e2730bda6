"""Text before a model sees it: normalising, words, tokens and quantities."""
