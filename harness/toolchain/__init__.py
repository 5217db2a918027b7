"""From source to a binary or a wheel, in Docker or on this machine."""
