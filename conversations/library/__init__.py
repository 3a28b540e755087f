"""Brings in many files at once: a batch, or a whole SillyTavern library."""
