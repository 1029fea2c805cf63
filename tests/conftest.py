import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import servers
from support.mailbox import Mailbox

from chairside.core.db.database import Store

pytest_plugins = ["support.service_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# A test is slow if it uses one of these fixtures, or lies in one of these places. Any other slow
# test carries the mark itself.
SLOW_FIXTURES = {
    "browser",
    "mailbox",
    "openreview",
    "postgresql",
    "rabbitmq",
    "redis",
    "shared_data",
}
SLOW_PLACES = (
    "tests/benchmarks/",
    "tests/cli/",
    "tests/model/audit/test_similarity.py",
    "tests/model/training/",
    "tests/plugin/web/",
    "tests/releases/",
    "tests/workers/",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        # `any_store` asks for PostgreSQL only once it runs, so its parameter has to tell.
        needs_server = SLOW_FIXTURES & set(item.fixturenames) or "postgresql" in item.name
        if needs_server or item.nodeid.startswith(SLOW_PLACES):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has an empty installation, whatever the developer's own settings are."""
    for name in [name for name in os.environ if name.startswith("CHAIRSIDE_")]:
        monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CHAIRSIDE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real venues are not in ../shared/data")
    return folder


def _running(server):
    try:
        with server:
            yield server
    except servers.NotInstalledError as missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(missing))


@pytest.fixture(scope="session")
def postgresql():
    yield from _running(servers.PostgreSQL())


@pytest.fixture
def redis():
    yield from _running(servers.Redis())


@pytest.fixture
def rabbitmq():
    yield from _running(servers.RabbitMQ())


@pytest.fixture
def mailbox(home, monkeypatch):
    with Mailbox() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def any_store(request, tmp_path):
    """Runs a test once on each database."""
    url = f"sqlite:///{tmp_path}/store.db"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgresql").new_database()
    with Store(url) as store:
        yield store
