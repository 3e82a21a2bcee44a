"""A preview makes no call, so it does not pay for the libraries that calls need."""

import subprocess
import sys

import pytest

from routekeeper.ec2.connection import partition_of

PROGRAM = """
import sys
import routekeeper.run
from routekeeper.ec2 import aws_settings, aws_values, connection, kinds, observer, tables
routekeeper.run.Run().operation(print)
print(*{"boto3", "botocore", "tenacity", "tornado", "urllib3"} & sys.modules.keys())
"""


def test_the_core_loads_neither_botocore_nor_tenacity():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split() == []


@pytest.mark.parametrize(
    ("region", "partition"),
    [
        ("eu-west-1", "aws"),
        ("cn-north-1", "aws-cn"),
        ("us-gov-west-1", "aws-us-gov"),
        ("zz-moon-1", "aws"),
        ("cn-far-north-1", "aws-cn"),
        ("us-isob-far-east-1", "aws-iso-b"),
    ],
)
def test_every_region_has_a_partition(region, partition):
    assert partition_of(region) == partition
