"""Bug records in upstream's format: read them, file them, accept them."""
