import pytest

from tests.studio import stock_server


@pytest.fixture(scope="session")
def stock_studio(tmp_path_factory):
    with stock_server(tmp_path_factory.mktemp("stock")) as server:
        yield server


@pytest.fixture(params=["studio", "stock_studio"])
def any_studio(request):
    return request.getfixturevalue(request.param)
