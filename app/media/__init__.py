"""Bytes to frames: images, clips and streams."""
