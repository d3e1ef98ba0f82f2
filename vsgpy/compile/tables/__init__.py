"""The columns that a compiled scene is made of."""
