"""Replicas and workers on real PostgreSQL and Redis, sharing one data folder."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from tests.serving import Api, Server, Worker
from tests.stores import PostgreSQL, Redis


@contextmanager
def cluster(folder, replicas, workers, **settings):
    """They all start at once, on an empty database and with no admin key."""
    with ExitStack() as stack:
        postgresql, redis = stack.enter_context(PostgreSQL()), stack.enter_context(Redis())
        shared = {"database_url": postgresql.url, "redis_url": redis.url, "admin_key": None}
        shared |= {"data_dir": folder / "shared", "job_slots": 1, **settings}
        servers = [Server(folder / f"replica-{n}", **shared) for n in range(replicas)]
        crew = [Worker(folder / f"worker-{n}", servers[0]) for n in range(workers)]
        with ThreadPoolExecutor() as pool:
            list(pool.map(stack.enter_context, [*servers, *crew]))
        key = (folder / "shared" / "admin.key").read_text().strip()
        for server in servers:
            server.api.close()
            server.api = Api(server.url, key)
        yield SimpleNamespace(postgresql=postgresql, redis=redis, replicas=servers, workers=crew)


def holder_of(job, workers):
    """The worker that took the job last, by their logs."""
    sign = f'"job started", "job_id": "{job.rsplit("/")[-1]}"'
    taken = [(line, w) for w in workers for line in w.log.splitlines() if sign in line]
    return max(taken, key=lambda pair: pair[0])[1]
