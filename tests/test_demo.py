from tools.demo import Demo


def test_the_demo_loses_nothing_and_leaves_only_what_it_found(sandbox, tmp_path, capsys):
    Demo(sandbox, tmp_path).play()

    _, up, stale, fresh, preview, audit, rename, destroy = capsys.readouterr().out.split("\n\n")
    in_ec2 = "tables 9, routes 12, associations 9, transit routes 3"
    assert all(in_ec2 in step for step in (up, stale, fresh, rename))
    assert "adopted 10.20.0.0/16 in transit-routes" in up
    assert "unconfirmed 32" in stale
    assert "unconfirmed" not in fresh
    assert preview.count("0.0.0.0/0 is lost") == 1
    assert "stray: The route 0.0.0.0/0" in audit
    assert audit.endswith("exit status 1")
    assert "writes   nothing" in rename
    assert destroy.endswith("state    nothing\n  EC2      transit routes 1\n")
