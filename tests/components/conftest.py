import os

import pytest

from tests.components.support import ROOT


@pytest.fixture(autouse=True)
def _provider_process_can_import_stand_ins(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
