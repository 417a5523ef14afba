"""From labelled figures to monthly series of prices and signals."""
