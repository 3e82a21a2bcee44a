"""Which deployed table a segment keeps."""

import pytest

from pulumi_routekeeper.layout.segment_renames import match_renamed_tables, refuse_reused_names
from routekeeper.errors import RoutekeeperError

DEPLOYED = {"blue": {"a", "b"}, "green": {"c"}}


def test_a_split_segments_table_goes_to_the_larger_part():
    new = {"one": {"a"}, "two": {"b", "c"}, "other": {"z"}}

    assert match_renamed_tables(new, {"old": {"a", "b", "c"}}) == {"two": "old"}


@pytest.mark.parametrize(
    ("declared", "is_refused"),
    [
        ({"blue": {"c"}, "green": {"a", "b"}}, True),
        ({"old": {"c"}, "green": {"a", "b"}}, True),
        ({"blue": {"c", "new"}, "green": {"a", "b"}}, True),
        ({"blue": {"a", "b"}, "old": {"c"}, "green": {"new"}}, True),
        ({"blue": {"a", "b"}, "green": {"replacement"}}, False),
        ({"blue": {"a", "c"}, "green": {"b"}}, True),
        ({"blue": {"a"}, "green": {"b", "c"}}, False),
        ({"blue": {"a", "b", "c"}, "green": set()}, False),
        ({"blue": {"a", "b"}, "old": {"c"}}, False),
    ],
)
def test_only_a_name_that_passes_to_other_attachments_is_refused(declared, is_refused):
    try:
        refuse_reused_names(declared, DEPLOYED, declared)
    except RoutekeeperError:
        assert is_refused
    else:
        assert not is_refused
