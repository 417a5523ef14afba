"""What is read from the joint paths: groups of series, the market's cycle and scenarios."""
