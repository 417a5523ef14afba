"""What one cell says: its text, date, number, unit or words."""
