"""Shadow maps: what casts, the windows through which each light sees that, and the atlas that holds their depths."""
