"""Feature vectors to decisions."""
