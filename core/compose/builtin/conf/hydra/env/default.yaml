# A tree may add options to this group for the places where it runs.
