"""Every block and attribute that a release offered is still in the provider's schema."""

from tests.test_permanent import NAMES


def names_in(block):
    """Return the names of a block's attributes, and of its nested blocks' with a dot."""
    names = set(block.get("attributes", ()))
    for nested_name, nested in block.get("block_types", {}).items():
        names |= {f"{nested_name}.{name}" for name in names_in(nested["block"])}
    return names


def test_each_block_keeps_its_attributes(schema):
    offered = {"provider": schema["provider"]} | schema["resource_schemas"]

    for name, attributes in NAMES["terraform"].items():
        assert set(attributes.split()) - names_in(offered[name]["block"]) == set(), name
