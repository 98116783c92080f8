"""Jobs."""

from app.api.guard import guarded_router

router = guarded_router("jobs")
