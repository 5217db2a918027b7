"""Read what format 1 stored, and give it in today's shape. Nothing else knows that format."""
