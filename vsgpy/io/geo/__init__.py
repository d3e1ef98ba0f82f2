"""Map coordinates: reference systems, and placing files from several of them in one frame."""
