"""Reading English without a model: words, quantities, and how two quantities agree."""
