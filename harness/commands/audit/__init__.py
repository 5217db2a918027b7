"""The release audit, its evidence, and the checks that a sceptic can make."""
