"""The other tests are only as good as the harness's power to notice a fault."""

import pytest

from harness import ORDERS, Process, Weir, Writer, differences, fill_orders, wait_until


def test_comparison_notices_a_missing_an_extra_and_a_changed_row(source, target):
    ORDERS.create(source, target)
    fill_orders(source, 20)
    with Writer(source, keys=20, seed=1) as writer:
        writer.wait_for_changes(200)
    assert all(writer.changes.values())
    rows = source.query("SELECT * FROM orders")
    target.execute("INSERT INTO orders VALUES " + ", ".join(["%s"] * len(rows)), rows)
    assert differences(source, target, "orders") == ""

    target.execute("INSERT INTO orders (id) VALUES (-1)")
    assert "1 rows of orders are only in the target" in differences(source, target, "orders")
    source.execute("INSERT INTO orders (id) VALUES (-1), (-2)")
    assert "1 rows of orders are only in the source" in differences(source, target, "orders")
    target.execute("INSERT INTO orders (id, note) VALUES (-2, '')")
    assert "(-2, None, None, None, '', None)" in differences(source, target, "orders")


def test_waiting_ends_with_the_output_of_a_process_that_died(tmp_path):
    process = Process(["sh", "-c", "echo last $0 >&2; exit 3", "words"], tmp_path)
    with pytest.raises(AssertionError, match=r"(?s)waiting for nothing.*status 3.*last words"):
        wait_until(lambda: False, "nothing", watch=[process])


@pytest.mark.parametrize(
    "report", ["==7==ERROR: LeakSanitizer: detected memory leaks", "a.c:1:2: runtime error: signed integer overflow"]
)
def test_sanitizer_reports_are_found(monkeypatch, report):
    monkeypatch.setenv("WEIR_BIN", "/bin/sh")
    with Weir() as shell:
        shell.call("-c", f"echo starting >&2; echo '{report}' >&2")
        assert shell.sanitizer_reports() == [report + "\n"]
