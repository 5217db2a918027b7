"""One module or package for each command: it computes a result, and lays it out."""
