"""Aligned faces to feature vectors."""
