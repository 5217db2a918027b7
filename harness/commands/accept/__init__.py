"""`accept`: store the results of an intended change as baselines, unless one is wrong."""
