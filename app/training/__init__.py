"""Fits what the package ships in `app/fitted`."""
