"""Finding, following, judging and aligning faces."""
