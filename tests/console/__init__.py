"""A package, so that the browser and its event loop stop when these tests end."""
