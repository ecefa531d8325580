"""Conditions that cannot do what they say."""
