import pytest

from app.media.info import MediaLimits
from app.pipeline import Observer
from tests.corpus import models_dir


@pytest.fixture(scope="session")
def built_in(tmp_path_factory):
    return Observer(tmp_path_factory.mktemp("no-models"), MediaLimits())


@pytest.fixture(scope="session")
def with_models():
    return Observer(models_dir(), MediaLimits())


@pytest.fixture(params=["server", "neural_server"])
def either_api(request):
    """Each tier in turn."""
    return request.getfixturevalue(request.param).api
