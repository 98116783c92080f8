"""Running jobs for a service that is on several machines."""

from contextlib import closing
from functools import partial

import typer

from app.cli.serve import fetch_missing_models, prepare_process
from app.errors import InvalidInput


def worker() -> None:
    """Run jobs from the queue at LIMEN_REDIS_URL. One machine needs only `limen serve`."""
    settings = prepare_process()
    if settings.redis_url is None:
        raise InvalidInput(
            "invalid_setting",
            "A worker needs LIMEN_REDIS_URL. Without it, `limen serve` runs the jobs itself.",
        )
    from app.service import background, housekeeping, logs
    from app.service.context import Limen
    from app.service.folder import make_data_folder
    from app.service.jobs import runner
    from app.service.loop import Loop

    logs.configure(settings.log_level)
    make_data_folder(settings)
    fetch_missing_models(settings)
    with closing(Limen(settings)) as limen:
        from app.service.jobs.cluster import CeleryQueue

        def stop() -> None:
            limen.stopping.set()
            limen.job_workers.close()

        assert isinstance(limen.job_queue, CeleryQueue)
        indexes = Loop(housekeeping.follow_indexes, settings.housekeeping_interval_s)
        with background.running(limen, [indexes, *runner.loops(limen)]):
            typer.echo(f"The worker is ready, and runs {settings.job_slots} jobs at a time.")
            limen.job_queue.consume(partial(runner.run_due_jobs, limen), settings.job_slots, stop)
    logs.log("stopped")
