"""The markers of variants.py, on a suite of their own."""

import re
import subprocess
import sys
from pathlib import Path

SUITE = """
from contextlib import suppress

import pytest

from routekeeper.sandbox import Weather

@pytest.fixture
def accepted_of_two_creates(sandbox, network):
    sandbox.weather = Weather(routes_per_table=9)
    table, peering = sandbox.new_table(network.vpc_id), network.peering_id
    for _ in range(2):
        with suppress(sandbox.ec2.exceptions.ClientError):
            sandbox.ec2.create_route(
                RouteTableId=table, DestinationIpv6CidrBlock="::/0", VpcPeeringConnectionId=peering
            )
    return len(sandbox.writes)

def test_unmarked(accepted_of_two_creates): pass

def test_plain(sandbox, engine):
    assert engine == "opentofu"

@pytest.mark.both_engines
def test_engines(engine): pass

@pytest.mark.both_answers
def test_answers(accepted_of_two_creates, identical_create):
    assert accepted_of_two_creates == {"refused": 1, "accepted": 2}[identical_create]

@pytest.mark.both_answers
@pytest.mark.both_engines
def test_paired(engine): pass

@pytest.mark.both_answers
@pytest.mark.real_engine
def test_real(): pass
"""


def run_suite(tmp_path, *options):
    suite = tmp_path / "engine" / "test_suite.py"
    suite.parent.mkdir()
    suite.write_text(SUITE)
    plugins = ["-p", "tests.variants", "-p", "routekeeper.sandbox.fixtures"]
    return subprocess.run(
        [sys.executable, "-m", "pytest", *options, *plugins, suite],
        cwd=Path(__file__).parent.parent,
        capture_output=True,
        text=True,
    ).stdout


def test_only_the_second_variant_on_a_real_engine_is_slow(tmp_path):
    said = run_suite(tmp_path, "--collect-only", "-q", "-m", "slow")

    assert re.findall(r"::test_(\w+)", said) == ["engines", "paired", "real"]


def test_marked_tests_run_twice_and_an_unmarked_identical_create_fails(tmp_path):
    said = run_suite(tmp_path, "-v")

    assert dict(re.findall(r"::test_(\S+) (PASSED|FAILED|ERROR)", said)) == {
        "unmarked": "FAILED",
        "plain": "PASSED",
        "engines[opentofu]": "PASSED",
        "engines[terraform]": "PASSED",
        "answers[refused]": "PASSED",
        "answers[accepted]": "PASSED",
        "paired[opentofu-refused]": "PASSED",
        "paired[terraform-accepted]": "PASSED",
        "real[refused]": "PASSED",
        "real[accepted]": "PASSED",
    }
    assert "Mark this test @pytest.mark.both_answers" in said
