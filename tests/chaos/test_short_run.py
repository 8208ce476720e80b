from tests.chaos import whole_traces
from tests.chaos.run import run


def test_nothing_acknowledged_is_lost_or_stuck(tmp_path):
    report = run(tmp_path, rounds=12, seed=1)
    assert report.acknowledged > 100
    assert (report.lost, report.stuck, report.delivered + report.poison) == (0, 0, report.acknowledged)


def test_the_run_notices_when_the_acknowledgement_comes_before_the_store(tmp_path):
    assert run(tmp_path, rounds=12, seed=1, broken=True).lost > 0


def test_no_kept_trace_lacks_a_span_and_no_dropped_trace_leaves_one(tmp_path):
    report = whole_traces.run(tmp_path, rounds=6, seed=1)
    assert report.traces > report.kept > 10
    assert (report.torn, report.lost, report.leaked, report.unjoined) == (0, 0, 0, 0)
