"""Why a fit stopped where it did, and what mends it."""
