import pytest

from tests.console.browsing import Console, chromium
from tests.serving import Server


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Of its own, since the console shows all of a service."""
    with Server(tmp_path_factory.mktemp("console")) as running:
        yield running


@pytest.fixture
def api(server):
    """Each test begins with no gallery."""
    yield server.api
    for gallery in server.api.items("/v1/galleries"):
        server.api.delete(f"/v1/galleries/{gallery['name']}").raise_for_status()


@pytest.fixture
def console(browser, server, api):
    tab = Console(browser, server.url)
    yield tab
    tab.page.context.close()
    assert tab.errors == []
