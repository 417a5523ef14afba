"""Published figures: how they are dated, stored, read and taken back, and what follows from them."""
