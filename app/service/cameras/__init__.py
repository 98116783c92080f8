"""Live cameras: their registry, the processes that watch them, and passes."""
