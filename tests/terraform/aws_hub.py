"""A check on the sandbox: the real AWS provider, which knows EC2, deploys a hub on it."""

from tests.terraform.workspace import resource

TRANSIT = "aws_ec2_transit_gateway"


def hub(spokes, prefix_list, table):
    def transit(kind, name, table_name, spoke, **arguments):
        return resource(
            f"{TRANSIT}_{kind}",
            name,
            transit_gateway_route_table_id=f"${{{TRANSIT}_route_table.{table_name}.id}}",
            transit_gateway_attachment_id=f"${{{TRANSIT}_vpc_attachment.{spoke}.id}}",
            **arguments,
        )

    gateway = {"transit_gateway_id": f"${{{TRANSIT}.it.id}}"}
    yield resource(
        TRANSIT,
        default_route_table_association="disable",
        default_route_table_propagation="disable",
    )
    for name, spoke in spokes.items():
        place = {"vpc_id": spoke.vpc_id, "subnet_ids": [spoke.subnet_id]}
        yield resource(f"{TRANSIT}_vpc_attachment", name, **gateway, **place)
        yield resource(f"{TRANSIT}_route_table", name, **gateway, tags={"Name": name})
        yield transit("route_table_association", name, name, name)
    yield transit("route_table_propagation", "out", "app", "shared")
    yield transit("route_table_propagation", "back", "shared", "app")
    yield transit("route", "egress", "app", "shared", destination_cidr_block="0.0.0.0/0")
    yield transit("prefix_list_reference", "offices", "app", "shared", prefix_list_id=prefix_list)
    yield resource(
        "aws_vpc_endpoint", vpc_id=spokes["app"].vpc_id, service_name="com.amazonaws.us-east-1.s3"
    )
    yield resource(
        "aws_vpc_endpoint_route_table_association",
        route_table_id=table,
        vpc_endpoint_id="${aws_vpc_endpoint.it.id}",
    )


def test_the_aws_provider_deploys_and_destroys_a_hub(empty_workspace, sandbox, network, table):
    tofu, truth = empty_workspace, sandbox.truth
    spokes = {"app": network, "shared": sandbox.network("10.1")}
    offices = network.new_prefix_list("192.168.0.0/16")
    tofu.init(with_aws=True)

    tofu.apply(*hub(spokes, offices, table))

    ids = {address: each["id"] for address, each in tofu.state.items()}
    app, shared = (ids[f"{TRANSIT}_vpc_attachment.{name}"] for name in spokes)
    tables = [ids[f"{TRANSIT}_route_table.{name}"] for name in spokes]
    assert set(truth.transit_tables(ids[f"{TRANSIT}.it"])) == set(tables)
    assert [truth.transit_table_of(each) for each in (app, shared)] == tables
    assert truth.tags(tables[0]) == {"Name": "app"}
    assert truth.attachment_routes(app) == dict.fromkeys(
        ["0.0.0.0/0", offices, "10.1.0.0/16"], shared
    )
    assert truth.attachment_routes(shared) == {network.cidr: app}
    assert truth.endpoint_tables(ids["aws_vpc_endpoint.it"]) == {table}
    tofu.plan(status=0)

    tofu.destroy()

    # By the provider's own calls, and not because their gateway or endpoint went.
    assert all(change.call for change in sandbox.history if change.after is None)
    last = {(change.kind, change.place, change.key): change.after for change in sandbox.history}
    assert [place for (_, place, _), after in last.items() if after] == [table]
