"""From the engine's source to its fits: source, build, back end, driver."""
