"""What is done to prices and signals before a model sees them."""
