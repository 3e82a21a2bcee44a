"""The benchmark's arithmetic and its page, from made-up measurements."""

import pytest

from benchmarks import chart, measure, report
from benchmarks.__main__ import PAGE
from benchmarks.declared import packed
from benchmarks.meter import Usage
from benchmarks.results import Results
from benchmarks.targets import MET, MISSED, TARGETS, verdicts
from benchmarks.workloads import (
    ADD,
    IDLE,
    LAGGING,
    LARGE_TRANSIT,
    PACKED,
    PEER,
    PREVIEW,
    START_UP,
    THOUSAND,
    THROTTLED,
    TOFU_MAPS,
    TRANSIT,
    UNPACKED,
    UP,
    WORKS,
    Tool,
    Work,
)


def cost(seconds=1.0, **figures):
    usual = {"calls": 1, "throttled": 0, "state_bytes": 1000}
    peaks = {"provider": 90, "program": 80, "engine": 70}
    return {"seconds": seconds, "peak_mb": peaks} | usual | figures


def timed(*rows, command=UP):
    """Each row is a work, a tool and the seconds of each run."""
    results = Results()
    for work, tool, *seconds in rows:
        runs = [{UP: cost(), command: cost(each)} for each in seconds]
        results.runs.setdefault(work.name, {})[tool.name] = runs
    return results


def judged(results, target):
    [found] = [each for each in verdicts(results) if target in each.target]
    return found.result, found.verdict


@pytest.fixture
def whole():
    def runs(commands):
        return [dict.fromkeys(commands, cost(seconds)) for seconds in (3.0, 1.0, 2.0)]

    return Results(
        machine="An abacus.",
        provider_start={"Routekeeper": [0.1]},
        overhead={"Read": {"callers": 10, "median_ms": 1.0, "p99_ms": 2.0, "cpu_ms": 0.5}},
        runs={w.name: {tool.name: runs(each) for tool, each in w.commands.items()} for w in WORKS},
        cases={"A case": {"The peer": "up ok"}},
        audits={"Pulumi": [{"seconds": 1.0, "calls": 4, "state_mb": 2, "peak_mb": 100}]},
    )


@pytest.mark.parametrize(
    ("values", "digits", "text"),
    [
        ([9.0, 1.0, 2.0], 1, "2.0 (1.0 to 9.0)"),
        ([1000, 1000, 1000], 0, "1,000"),
        ([2.01, 2.02, 2.03], 1, "2.0"),
        ([81.24], 1, "81.2"),
    ],
)
def test_a_figure_is_a_median_with_its_spread(values, digits, text):
    assert report.spread(values, digits) == text


@pytest.mark.parametrize(("seconds", "runs"), [([59], 3), ([60], 1), ([40, 30], 1)])
def test_only_a_run_under_a_minute_is_repeated(seconds, runs):
    run = {str(number): cost(each) for number, each in enumerate(seconds)}

    assert len(list(measure.repeated(lambda: run))) == runs


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        ((30, 10, 9), ("8.00; net of start-up, 10.00", MET)),
        ((11, 11, 5), ("7.27; net of start-up, 8.75", MISSED)),
        ((3.5,), ("22.86; net of start-up, too short to tell", MET)),
    ],
)
def test_the_whole_ratio_of_medians_decides_against_the_peer(ours, expected):
    start_ups = (START_UP, PACKED, 2.5, 3, 3.5), (START_UP, PEER, 10)
    results = timed(*start_ups, (THOUSAND, PACKED, *ours), (THOUSAND, PEER, 80))

    assert judged(results, "8 times") == expected


def test_without_start_ups_a_ratio_is_given_whole():
    assert judged(timed((LAGGING, PACKED, 4), (LAGGING, PEER, 100)), "25 times") == ("25.00", MET)


@pytest.mark.parametrize(
    ("rows", "command", "target", "expected"),
    [
        ([(THOUSAND, PACKED, 3), (START_UP, PACKED, 2)], PREVIEW, PREVIEW, ("1.50", MET)),
        ([(THOUSAND, PACKED, 4), (START_UP, PACKED, 2)], ADD, ADD, ("2.00", MISSED)),
        ([(THOUSAND, UNPACKED, 130), (THOUSAND, IDLE, 100)], UP, "idle", ("1.30", MISSED)),
        ([(THROTTLED, PACKED, 33)], UP, "bucket", ("1.10", MET)),
        ([(THROTTLED, UNPACKED, 36)], UP, "bucket", ("1.20", MISSED)),
        ([(LARGE_TRANSIT, PACKED, 50), (TRANSIT, PACKED, 5)], UP, "12 times", ("10.00", MET)),
    ],
)
def test_a_time_is_judged_by_its_baseline(rows, command, target, expected):
    assert judged(timed(*rows, command=command), target) == expected


@pytest.mark.parametrize(
    ("work", "figures", "target", "expected"),
    [
        (THOUSAND, {"calls": 1020}, "calls", ("1,020", MET)),
        (THOUSAND, {"calls": 1021}, "calls", ("1,021", MISSED)),
        (LARGE_TRANSIT, {"state_bytes": 3_999_999}, "bytes", ("399", MET)),
        (LARGE_TRANSIT, {"state_bytes": 4_000_000}, "bytes", ("400", MISSED)),
        (LARGE_TRANSIT, {"peak_mb": {"engine": 300}}, "MB", ("300", MISSED)),
    ],
)
def test_a_figure_is_judged_by_its_limit(work, figures, target, expected):
    results = Results(runs={work.name: {PACKED.name: [{UP: cost(**figures)}]}})

    assert judged(results, target) == expected


def test_the_workloads_measure_all_that_the_targets_need(whole):
    found = list(verdicts(whole))

    assert len(found) == len(TARGETS)
    assert all("net of start-up" in each.result for each in found if "peer" in each.target)


def test_a_run_fills_every_block_of_the_page_and_keeps_its_prose(whole):
    blank = report.rewritten(PAGE.read_text(), Results())

    page = report.rewritten(blank, whole)

    assert "Not measured" not in page
    assert f"| {THOUSAND.name} | {PACKED.name} | up | 2.0 (1.0 to 3.0) | 1 | 0 | 3 |" in page
    assert "|  |  | preview | 2.0 (1.0 to 3.0) |" in page
    assert report.rewritten(page, Results()) == blank


def test_a_page_without_a_blocks_markers_is_refused(whole):
    with pytest.raises(ValueError, match="no markers for: audit"):
        report.rewritten(PAGE.read_text().replace("generated: audit", "gone"), whole)


def test_saved_measurements_give_the_same_page(whole, tmp_path):
    whole.save(tmp_path / "saved.json")

    assert report.blocks(Results.load(tmp_path / "saved.json")) == report.blocks(whole)


def test_the_chart_names_each_work(whole, tmp_path):
    chart.draw(whole, tmp_path / "chart.svg")

    drawn = (tmp_path / "chart.svg").read_text()
    assert all(work.name in drawn for work in WORKS)


@pytest.mark.parametrize(("failure", "said"), [(None, "other routes"), ("Oh", "failed")])
def test_a_command_that_leaves_no_routes_has_no_cost(failure, said):
    class Pretender:
        def __init__(self, sandbox, folder):
            self.state_file = folder

        def declare(self, resources):
            pass

        def run(self, command):
            return Usage(failure, 1.0, {})

    tool = Tool("Pretender", Pretender, packed)

    with pytest.raises(RuntimeError, match=said):
        measure.run(Work("Two routes", 2, 1, {tool: (UP,)}), tool)


@pytest.mark.slow
def test_a_run_on_opentofu_ignores_the_users_own_settings(monkeypatch):
    monkeypatch.setenv("TF_WORKSPACE", "mine")

    costs = measure.run(Work("Two routes", 2, 1, {TOFU_MAPS: (UP,)}), TOFU_MAPS)

    assert costs[UP]["calls"] == 3
