"""Shapes and their uncertainty as plain values, with no images."""
