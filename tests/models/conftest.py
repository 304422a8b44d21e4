import pytest

from omi_sim.plugins import finding
from tests.models.bots import write_shared_bots

_reports = {}


@pytest.fixture(scope="session")
def bots(tmp_path_factory):
    return write_shared_bots(tmp_path_factory.mktemp("bots"))


@pytest.fixture(autouse=True)
def each_file_is_scouted_once(monkeypatch):
    """Saves starting a process each time that an unchanged file is named.

    This is safe here because none of these files imports a helper module or reads data.
    """
    scout = finding.scout

    def scout_once(file, **arguments):
        key = file, file.read_bytes()
        if key not in _reports:
            _reports[key] = scout(file, **arguments)
        return _reports[key]

    monkeypatch.setattr(finding, "scout", scout_once)
