"""The parts of the window that `show` and `vsgpy view` open: its keys, guides, title and file loading."""
