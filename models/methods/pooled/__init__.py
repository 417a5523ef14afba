"""A common factor and each series' move against it, learnt across a panel."""
