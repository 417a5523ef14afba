"""The commands. Each imports what it needs when called, so that the quick ones stay quick."""
