"""Work that is too long for one request."""
