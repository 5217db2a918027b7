"""The one path from cases to an outcome, which every command takes."""
