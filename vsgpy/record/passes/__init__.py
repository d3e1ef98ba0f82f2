"""The built-in passes, one to a file. record/picture.py puts them in order."""
