"""Limen tells CCTV software which enrolled people are in a still or a clip."""
