"""From source to a binary, in Docker or on this machine."""
