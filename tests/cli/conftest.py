import json
import os
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from routekeeper.cli.console import Console
from routekeeper.cli.main import main
from routekeeper.run import Run
from routekeeper.sandbox import VirtualClock
from tests.terraform.conftest import empty_workspace, mirror, tofu  # noqa: F401


@pytest.fixture
def routekeeper(sandbox, capsys):
    """The command, over HTTP, with waits that take no time. It checks that nothing is written."""
    console = partial(Console, new_run=partial(Run, clock=VirtualClock(sandbox.clock.now())))

    def run(*arguments, status=0, **environment):
        capsys.readouterr()
        sandbox.calls.clear()
        with patch.dict(os.environ, sandbox.environment | environment, clear=True):
            try:
                ended = main(list(map(str, arguments)), console)
            except SystemExit as exited:
                ended = exited.code
        out, err = capsys.readouterr()
        assert ended == status, out + err
        assert "Traceback" not in err
        assert [call.action for call in sandbox.calls if call.is_write] == []
        return SimpleNamespace(out=out, err=err, json=lambda: json.loads(out))

    return run


@pytest.fixture
def saved(tmp_path):
    def save(state, name="state.json", encoding="utf-8"):
        (tmp_path / name).write_text(json.dumps(state), encoding)
        return tmp_path / name

    return save
