"""`accept`: finish an intended change, unless that would bless a fault."""
