"""What Limen does, whoever asks: HTTP, a background loop or the command line."""
