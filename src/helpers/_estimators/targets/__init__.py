"""Which values a target can take, and on which scale it is fitted."""
