import pytest

from tests.corpus import models_dir
from tests.pictures import photo
from tests.serving import Server, new_database_url
from tests.stores import NOT_INSTALLED, PostgreSQL

ON_BOTH_DATABASES = {
    *("api/test_access.py", "api/test_enrolment.py", "api/test_galleries.py"),
    *("api/test_search.py", "api/test_sightings.py", "jobs/test_api.py"),
    "integrations/test_events.py",
}
"""To run every test on PostgreSQL, set LIMEN_TEST_DATABASE_URL."""


def pytest_addoption(parser):
    parser.addoption(
        "--require-data",
        action="store_true",
        help="fail, rather than skip, without the data, the models, PostgreSQL or Redis",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _strict((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _strict((yield), collector.config)


def _strict(report, config):
    lacking = any(sign in str(report.longrepr) for sign in ("LIMEN_", NOT_INSTALLED))
    if report.skipped and config.getoption("--require-data") and lacking:
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


def pytest_generate_tests(metafunc):
    module = "/".join(metafunc.definition.path.parts[-2:])
    if module in ON_BOTH_DATABASES and "server" in metafunc.fixturenames:
        metafunc.parametrize("server", ["sqlite", "postgresql"], indirect=True, scope="module")


@pytest.fixture(scope="session")
def postgresql():
    with PostgreSQL() as running:
        yield running


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def postgresql_server(tmp_path_factory, postgresql):
    url = new_database_url(postgresql.url)
    with Server(tmp_path_factory.mktemp("on-postgresql"), database_url=url) as running:
        yield running


@pytest.fixture(scope="module")
def server(request):
    """On the built-in tier, and shared: give each test a gallery of its own."""
    return request.getfixturevalue(f"{getattr(request, 'param', 'sqlite')}_server")


@pytest.fixture(scope="session")
def neural_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("neural"), models_dir=models_dir()) as running:
        yield running


@pytest.fixture(scope="module")
def api(server):
    return server.api


@pytest.fixture
def gallery(api):
    """The path of an empty gallery."""
    return api.new_gallery()


@pytest.fixture
def staff(api, gallery):
    """The path of a gallery that holds `ada` and `bob`."""
    api.enrol(gallery, "ada", photo("ada", 0), photo("ada", 1), name="Ada")
    api.enrol(gallery, "bob", photo("bob", 0), photo("bob", 1), name="Bob")
    return gallery
