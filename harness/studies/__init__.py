"""Questions about the engine that are answered by experiment."""
