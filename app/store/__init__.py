"""SQL tables and their queries, one module a feature. SQL is the truth; all else is a cache."""
