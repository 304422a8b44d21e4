import pytest

from omi_sim.plugins import finding
from tests.models.bots import write_shared_bots

_reports = {}


@pytest.fixture(scope="session")
def bots(tmp_path_factory):
    return write_shared_bots(tmp_path_factory.mktemp("bots"))


@pytest.fixture(autouse=True)
def each_file_is_inspected_once(monkeypatch):
    """Saves starting a process each time that an unchanged file is named.

    This is safe here because none of these files imports a helper module or reads data.
    """
    inspect_file = finding.inspect_file

    def inspect_once(file, **arguments):
        key = file, file.read_bytes()
        if key not in _reports:
            _reports[key] = inspect_file(file, **arguments)
        return _reports[key]

    monkeypatch.setattr(finding, "inspect_file", inspect_once)
