"""Finding OpenTofu on a machine that has none."""

import pytest

from tools.tofu import tofu_path


def test_with_neither_tofu_nor_micromamba_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))

    with pytest.raises(RuntimeError, match="Put micromamba on PATH"):
        tofu_path()
