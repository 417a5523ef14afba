"""What the commands that only read have to say. None of these writes to the home."""
