"""Trains the local model. Not part of the installed package."""
