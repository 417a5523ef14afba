"""Cities and districts: their names and what is known of them."""
