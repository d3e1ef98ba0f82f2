"""What a device holds once, for all the scenes that are drawn on it."""
