"""Finding OpenTofu and Terraform."""

import pytest

from tools.binaries import tofu_path


def test_with_neither_tofu_nor_micromamba_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))

    with pytest.raises(RuntimeError, match="Put micromamba on PATH"):
        tofu_path()


@pytest.mark.both_engines
def test_a_workspace_runs_the_engine_that_it_is_named_for(empty_workspace, engine):
    expected = {"opentofu": "OpenTofu v", "terraform": "Terraform v1.15.5 "}[engine]

    assert empty_workspace.run("version").startswith(expected)
