"""Builds, the two archives and the registry."""
