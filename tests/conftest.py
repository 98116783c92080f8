import pytest

from tests.corpus import models_dir
from tests.pictures import photo
from tests.serving import Server


def pytest_addoption(parser):
    parser.addoption(
        "--require-data",
        action="store_true",
        help="fail, rather than skip, without LIMEN_TEST_DATA or LIMEN_MODELS_DIR",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _strict((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _strict((yield), collector.config)


def _strict(report, config):
    if report.skipped and config.getoption("--require-data") and "LIMEN_" in str(report.longrepr):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """On the built-in tier, and shared: give each test a gallery of its own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def neural_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("neural"), models_dir=models_dir()) as running:
        yield running


@pytest.fixture(scope="session")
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
