"""`bisect`: what changed a result."""
