"""A commit and its revert leave a hand-made network as it was, on Terraform."""

import pytest

from tests.cli.support import ANYWHERE, OFFICE
from tests.engine.test_reverts import LAB, TAGS, hand_made
from tests.terraform.workspace import provider, resource

__all__ = ["hand_made"]


def adopter(network, table, name="it", **arguments):
    routes = [
        {"cidr_block": ANYWHERE, "target": network.nat_gateway_id},
        {"cidr_block": LAB, "target": network.peering_id},
    ]
    given = {"vpc_id": network.vpc_id, "adopt_id": table, "route": routes}
    return resource("route_table", name, **given | arguments)


@pytest.mark.both_answers
def test_a_table_is_adopted_renamed_and_left(tofu, sandbox, network, table, hand_made):
    defaults = provider('default_tags { tags = { Name = "default" } }')
    tofu.apply(defaults, adopter(network, table, tags={"Team": "net"}))
    assert sandbox.truth.tags(table).items() >= (TAGS | {"Team": "net"}).items()
    tofu.plan(status=0)

    tofu.apply(defaults, adopter(network, table, "renamed"))
    assert "DeleteRoute" not in sandbox.writes
    assert "Team" not in sandbox.truth.tags(table)

    said = tofu.apply(defaults)
    assert hand_made()
    assert f"Left {table} in place" in said


@pytest.mark.both_answers
def test_a_route_that_we_added_leaves_an_adopted_table_that_is_in_use(
    tofu, network, table, hand_made
):
    routes = {OFFICE: network.peering_id, LAB: network.peering_id}
    tofu.apply(
        resource("route_table", vpc_id=network.vpc_id, adopt_id=table),
        resource("routes", route_table_id="${routekeeper_route_table.it.id}", routes=routes),
    )

    tofu.destroy()

    assert hand_made()


@pytest.mark.both_answers
@pytest.mark.parametrize("in_provider", [False, True])
def test_delete_adopted_is_set_later_with_no_write(
    tofu, sandbox, network, table, hand_made, in_provider
):
    route = {"route_table_id": table, "destination": OFFICE, "target": network.peering_id}
    tofu.apply(resource("route", **route))

    option = {} if in_provider else {"delete_adopted": True}
    tofu.apply(provider(delete_adopted=in_provider), resource("route", **route | option))
    assert sandbox.writes == []
    tofu.destroy()

    assert sandbox.truth.routes(table).keys() == {ANYWHERE}


def test_an_imported_table_keeps_its_tags(tofu, sandbox, network, table, hand_made):
    imported = f'import {{\n to = routekeeper_route_table.it\n id = "{table}"\n}}'

    tofu.apply(imported, resource("route_table", vpc_id=network.vpc_id, tags={"Team": "net"}))

    assert sandbox.truth.tags(table).items() >= (TAGS | {"Team": "net"}).items()
    tofu.plan(status=0)


def test_two_resources_cannot_hold_one_table(tofu, network, table):
    twins = [resource("route_table", n, vpc_id=network.vpc_id, adopt_id=table) for n in "ab"]

    assert "is declared twice" in tofu.plan(*twins, status=1)


def test_a_rename_with_an_unknown_adopt_id_keeps_the_old_tags_and_notes_no_value(
    tofu, network, table, hand_made
):
    adopting = {"vpc_id": network.vpc_id, "tags": {"Name": "hush-hush"}}
    tofu.apply(resource("route_table", "old", adopt_id=table, **adopting))
    later = resource("terraform_data", "later", input=table)
    unknown = "${terraform_data.later.output}"
    tofu.write(later, resource("route_table", "new", adopt_id=unknown, **adopting))

    tofu.run("plan", "-out=saved")
    [notes] = (file.read_text() for file in tofu.notes_folder.iterdir())
    assert table in notes
    assert "hush-hush" not in notes
    tofu.run("apply", "saved")
    tofu.destroy()

    assert hand_made()
