"""What all sources share: their settings, a live collection, and reading what a browser saved."""
