"""Test the deletions in the sandbox that the cleanup of check-aws depends on."""


def test_a_deleted_subnet_no_longer_holds_its_table(sandbox, network, table):
    subnet_id = network.new_subnet()
    sandbox.ec2.associate_route_table(RouteTableId=table, SubnetId=subnet_id)

    sandbox.ec2.delete_subnet(SubnetId=subnet_id)

    [described] = sandbox.ec2.describe_route_tables(RouteTableIds=[table])["RouteTables"]
    assert described["Associations"] == []


def test_a_main_table_goes_with_its_vpc(sandbox):
    vpc_id = sandbox.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    its_own = [{"Name": "vpc-id", "Values": [vpc_id]}]
    assert sandbox.ec2.describe_route_tables(Filters=its_own)["RouteTables"]

    sandbox.ec2.delete_vpc(VpcId=vpc_id)

    assert sandbox.ec2.describe_route_tables(Filters=its_own)["RouteTables"] == []
