"""An apply uses the notes of its own plan, and refuses its deletes without them."""

import os
import shutil

import pytest

from terraform_routekeeper.engine_command import EngineCommand
from tests.terraform.workspace import provider, resource

pytestmark = pytest.mark.both_engines

A, B = "10.1.0.0/16", "10.2.0.0/16"
CREATE_FIRST = "lifecycle { create_before_destroy = true }"
NO_REFRESH = "-refresh=false"
CARRY = "carry the folder"
LACKS_NOTES = "lacks the notes that its plan left in"


@pytest.fixture
def nat(network):
    return network.nat_gateway_id


@pytest.fixture
def routes(table, nat):
    def declare(name, *destinations, body="", target=nat):
        targets = dict.fromkeys(destinations, target)
        return resource("routes", name, body, route_table_id=table, routes=targets)

    return declare


def save(tofu, name, *blocks, options=()):
    tofu.write(*blocks)
    return tofu.run("plan", f"-out={name}", *options)


def lose(folder):
    shutil.rmtree(folder)


def damage(folder):
    for path in folder.iterdir():
        path.write_text(path.read_text().replace(A, "10.3.0.0/16") + " ")


@pytest.mark.real_engine
@pytest.mark.both_answers
def test_a_saved_rename_names_the_folder_and_needs_it(tofu, sandbox, table, nat, routes):
    tofu.apply(routes("old", A), routes("other", B))
    said = save(tofu, "saved", routes("new", A))
    assert said.count(f"{CARRY} .terraform/routekeeper") == 1
    assert "similar warning" not in said
    lose(tofu.notes_folder)

    assert f"{LACKS_NOTES} .terraform/routekeeper" in tofu.run("apply", "saved", status=1)
    assert sandbox.truth.routes(table) == {A: nat, B: nat}

    assert CARRY not in tofu.apply()
    assert (sandbox.writes, sandbox.truth.routes(table)) == (["DeleteRoute"], {A: nat})


@pytest.mark.real_engine
def test_a_refresh_only_plan_takes_no_mark_for_drift(tofu, routes):
    tofu.apply(routes("it", A))

    assert "No changes." in tofu.run("plan", "-refresh-only", "-detailed-exitcode")


@pytest.mark.parametrize(
    ("line", "from_environment", "expected"),
    [
        ("tofu apply -auto-approve", "-out=saved", (False, False)),
        ("tofu -chdir=check-out plan", "", (False, False, False, True)),
        ("tofu apply -var-file plan", "", (False, False, False, False)),
        ("tofu plan -out=saved", "-replace=a.b", (True, False, True, False)),
        ("tofu plan --out saved", "", (True, False)),
        ("terraform plan", "-refresh-only '-out=a b'", (True, True)),
        ("terraform apply -refresh-only", "", (False, True)),
        ("", "", (True, True)),
    ],
)
def test_the_engines_command_is_read(monkeypatch, line, from_environment, expected):
    monkeypatch.setenv("TF_CLI_ARGS_plan", from_environment)

    assert EngineCommand.parse(line) == EngineCommand(*expected)


@pytest.mark.parametrize("spoil", [lose, damage])
@pytest.mark.parametrize("options", [[], [NO_REFRESH]], ids=["refreshed", "unrefreshed"])
def test_no_kind_of_delete_goes_ahead_without_the_notes(
    tofu, sandbox, network, routes, spoil, options
):
    others = [routes(name, f"10.{n}.0.0/16") for n, name in enumerate(["gone", "tainted"], 7)]
    tofu.apply(routes("it", A, B), *others, resource("route_table", vpc_id=network.vpc_id))
    tofu.run("taint", "routekeeper_routes.tainted")
    before = tofu.state
    save(tofu, "saved", routes("it", B), routes("tainted"), options=options)
    spoil(tofu.notes_folder)

    assert tofu.run("apply", "saved", status=1).count(LACKS_NOTES) == 4
    assert sandbox.writes == []
    assert {name: each["records"] for name, each in tofu.state.items()} == {
        name: each["records"] for name, each in before.items()
    }

    tofu.apply(options=options)
    assert sorted(sandbox.writes) == ["DeleteRoute"] * 3 + ["DeleteRouteTable"]


def test_a_folder_that_cannot_be_written_is_named_by_the_plan_and_the_apply(tofu, sandbox, routes):
    tofu.notes_folder.touch()
    tofu.apply(routes("it", A))

    assert "cannot write its notes" in save(tofu, "saved", routes("it"))
    assert "must be able to write there" in tofu.run("apply", "saved", status=1)
    assert sandbox.writes == []


def test_a_plan_that_gives_nothing_up_needs_no_notes(tofu, sandbox, network, table, routes):
    peering = network.peering_id
    tofu.apply(routes("it", A))

    assert CARRY not in save(tofu, "saved", routes("it", A, B, target=peering))
    lose(tofu.notes_folder)
    tofu.run("apply", "saved")

    assert sandbox.truth.routes(table) == {A: peering, B: peering}


@pytest.mark.both_answers
@pytest.mark.parametrize("applied", ["drops", "moves"])
@pytest.mark.parametrize("saved_last", ["drops", "moves"])
def test_each_of_two_saved_plans_is_applied_by_its_own_notes(
    tofu, sandbox, table, nat, routes, applied, saved_last
):
    tofu.apply(routes("first", A, B))
    plans = {"drops": [routes("first", B)], "moves": [routes("first", B), routes("second", A)]}
    for name in sorted(plans, key=saved_last.__eq__):
        save(tofu, name, *plans[name])

    tofu.run("apply", applied)

    assert ("DeleteRoute" in sandbox.writes) == (applied == "drops")
    assert (A in sandbox.truth.routes(table)) == (applied == "moves")
    assert list(tofu.notes_folder.iterdir()) == []


def test_another_plans_notes_do_not_stand_in_for_lost_ones(tofu, sandbox, routes):
    tofu.apply(routes("first", A, B))
    save(tofu, "drops", routes("first", B))
    lose(tofu.notes_folder)
    save(tofu, "moves", routes("first", B), routes("second", A))

    assert LACKS_NOTES in tofu.run("apply", "drops", status=1)
    assert sandbox.writes == []


def test_unrefreshed_plans_that_disagree_stop_the_delete(tofu, sandbox, table, nat, routes):
    tofu.apply(routes("first", A, B))
    save(tofu, "drops", routes("first", B), options=[NO_REFRESH])
    save(tofu, "moves", routes("first", B), routes("second", A), options=[NO_REFRESH])

    assert "cannot tell which are its own" in tofu.run("apply", "drops", status=1)
    assert sandbox.writes == []

    tofu.apply(routes("first", B), options=[NO_REFRESH])
    assert sandbox.truth.routes(table) == {B: nat}


def test_unrefreshed_plans_of_different_edits_are_told_apart(tofu, sandbox, table, nat, routes):
    tofu.apply(routes("it", A, B))
    tofu.apply()  # leaves its mark in state
    save(tofu, "never", routes("it", A), options=[NO_REFRESH])

    tofu.apply(routes("it", B), options=[NO_REFRESH])

    assert sandbox.truth.routes(table) == {B: nat}


@pytest.mark.both_answers
@pytest.mark.parametrize("options", [[], [NO_REFRESH]], ids=["refreshed", "unrefreshed"])
@pytest.mark.parametrize("command", ["apply", "destroy"])
def test_a_deposed_object_finds_its_plans_notes(
    tofu, sandbox, table, nat, routes, command, options
):
    tofu.apply(routes("it", A, B, body=CREATE_FIRST))
    tofu.run("taint", "routekeeper_routes.it")
    assert LACKS_NOTES in tofu.apply_elsewhere(routes("it", A, body=CREATE_FIRST), status=1)
    assert '"deposed"' in (tofu.folder / "terraform.tfstate").read_text()

    tofu.run(command, "-auto-approve", *options)

    # Without notes, the new object could not tell A from a hand-made route, so a destroy leaves it.
    assert sandbox.truth.routes(table) == {A: nat}
    assert '"deposed"' not in (tofu.folder / "terraform.tfstate").read_text()


@pytest.mark.real_engine
def test_each_provider_alias_has_notes_of_its_own(tofu, sandbox, table, nat, routes):
    other, alias = provider(alias="other"), "provider = routekeeper.other"
    tofu.apply(other, routes("first", A), routes("second", B, body=alias))

    # The alias starts only once the default configuration has finished.
    waits = f"{alias}\ndepends_on = [routekeeper_routes.first]"
    tofu.apply(other, routes("first"), routes("second", body=waits))

    assert sandbox.truth.routes(table) == {}
    assert list(tofu.notes_folder.iterdir()) == []


@pytest.mark.both_answers
@pytest.mark.parametrize("unset", [None, ""])
def test_a_route_that_one_map_unsets_stays_for_the_map_that_declares_it(
    tofu, sandbox, table, nat, routes, unset
):
    tofu.apply(routes("first", A))
    second = routes("second", A, body="depends_on = [routekeeper_routes.first]")

    tofu.apply(routes("first", A, target=unset), second)

    assert "DeleteRoute" not in sandbox.writes
    assert tofu.state["routes.second"]["routes"] == sandbox.truth.routes(table) == {A: nat}


def test_a_plan_clears_away_notes_that_are_old_or_damaged(tofu, routes):
    save(tofu, "old", routes("it", A))
    [old] = tofu.notes_folder.iterdir()
    save(tofu, "recent", routes("it", B))
    [recent] = set(tofu.notes_folder.iterdir()) - {old}
    os.utime(old, (0, 0))
    (damaged := old.with_stem("damaged")).write_text("{}")

    save(tofu, "new", routes("it", A, B))

    assert [path.exists() for path in (old, damaged, recent)] == [False, False, True]


def test_a_create_takes_no_handover_from_another_workspaces_plan(
    tofu, sandbox, network, table, nat, routes
):
    tofu.apply(routes("old", A))
    save(tofu, "saved", routes("new", A, target=network.peering_id))
    tofu.run("workspace new", "other")

    said = tofu.apply(status=1)

    assert "not to its declared target" in said
    assert "they disagree" in said
    assert sandbox.truth.routes(table) == {A: nat}


def test_notes_alone_overwrite_nothing(tofu, sandbox, network, table, routes):
    gateway = network.internet_gateway_id
    tofu.apply(provider(settle_seconds=0), routes("old", A))
    save(tofu, "saved", provider(settle_seconds=0), routes("new", A, target=network.peering_id))
    sandbox.act("ReplaceRoute", RouteTableId=table, DestinationCidrBlock=A, GatewayId=gateway)

    assert "not to its declared target" in tofu.run("apply", "saved", status=1)
    assert sandbox.truth.routes(table) == {A: gateway}


@pytest.mark.parametrize("kept", [[], [B]], ids=["beside a delete", "alone"])
def test_a_forced_replacement_names_the_folder(tofu, routes, kept):
    after = "depends_on = [routekeeper_routes.first]"
    tofu.apply(routes("first", A), routes("second", B, body=after))
    blocks = routes("first", A), routes("second", *kept, body=after)

    said = save(tofu, "saved", *blocks, options=["-replace=routekeeper_routes.first"])

    assert said.count(CARRY) == 1


def test_a_triggered_replacement_does_not_swallow_the_advice(tofu, routes):
    first = routes("first", A, body="lifecycle { replace_triggered_by = [terraform_data.it] }")
    after = "depends_on = [routekeeper_routes.first]"
    tofu.apply(resource("terraform_data", input=1), first, routes("second", B, body=after))

    blocks = resource("terraform_data", input=2), first, routes("second", body=after)

    assert save(tofu, "saved", *blocks).count(CARRY) == 1


def test_a_conflict_says_that_the_notes_are_missing(tofu, sandbox, network, table, nat, routes):
    tofu.apply(routes("it", A, body=CREATE_FIRST))
    retargeted = routes("it", A, body=CREATE_FIRST, target=network.peering_id)

    said = tofu.apply_elsewhere(retargeted, options=["-replace=routekeeper_routes.it"], status=1)

    assert LACKS_NOTES in said
    assert sandbox.truth.routes(table) == {A: nat}


def test_a_plan_that_is_not_saved_leaves_no_notes(tofu, sandbox, table, nat, routes):
    tofu.apply(routes("first", A, B))
    tofu.write(routes("first", B))
    tofu.run("plan", NO_REFRESH)
    second = routes("second", A, body="depends_on = [routekeeper_routes.first]")

    tofu.apply(routes("first", B), second, options=[NO_REFRESH])

    assert sandbox.truth.routes(table) == {A: nat, B: nat}
