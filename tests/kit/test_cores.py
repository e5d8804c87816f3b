import gc
import threading
import time
import weakref

import numpy as np
import pytest

from gridtally.kit import cores


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_work_keeps_its_order_and_its_budget(threads):
    busy, most, lock = set(), [], threading.Lock()

    def leaf(number):
        with lock:
            busy.add(number)
            most.append(len(busy))
        time.sleep(0.001)
        with lock:
            busy.remove(number)
        return number

    with cores.limit(threads):
        found = cores.each(lambda start: cores.each(leaf, range(start, start + 10)), range(0, 70, 10))
    assert [number for some in found for number in some] == list(range(70))
    assert max(most) <= threads


def test_idle_cores_join_in():
    meeting = threading.Barrier(3, timeout=30)
    with cores.limit(3):
        assert sorted(cores.each(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_a_fault_stops_the_work_and_reaches_the_caller():
    begun = []

    def work(number):
        begun.append(number)
        time.sleep(0.001)
        return 1 / (number - 3)

    with cores.limit(2), pytest.raises(ZeroDivisionError):
        cores.each(work, range(10_000))
    assert len(begun) < 10_000


@pytest.mark.parametrize("threads", [1, 3])
def test_results_are_freed_without_the_garbage_collector(threads):
    gc.disable()
    try:
        with cores.limit(threads):
            references = [weakref.ref(result) for result in cores.each(np.ones, range(20))]
        assert [reference() for reference in references] == [None] * 20
    finally:
        gc.enable()
