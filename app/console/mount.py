"""Serves the console's files."""

from fastapi import FastAPI


def install(app: FastAPI) -> None:
    pass
