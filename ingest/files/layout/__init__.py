"""From bytes to labelled figures: grid, axis, table, roles, figures."""
