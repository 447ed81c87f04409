from types import SimpleNamespace

import pytest

from sketchpath.protocol.errors import JobFailed
from sketchpath.protocol.messages import Health
from sketchpath.services.supervisor.children import Process
from sketchpath.services.supervisor.restarter import Restarter


class Patient:
    """A restarter of pretended children, on a clock of its own."""

    def __init__(self):
        self.now, self.cpu, self.status, self.starts, self.news = 0.0, 0.0, None, [], []
        self.is_starved = False
        self.restarter = Restarter(Process("planner", "", busy_seconds=60), self._start, 0.0)

    def _start(self, name):
        self.status, self.name = None, name
        self.starts.append(self.now)
        return SimpleNamespace(
            setup=SimpleNamespace(name=name),
            pid=1,
            last_lines=["ValueError: no good"],
            exit_status=lambda: self.status,
            cpu_seconds=lambda: self.cpu,
            is_kept_waiting=lambda: self.is_starved,
            kill=lambda: None,
        )

    def live(self, seconds, beats=False, cpu_share=0.0):
        for _ in range(round(seconds * 100)):
            self.now += 0.01
            self.cpu += 0.01 * cpu_share
            if beats:
                self.restarter.hear(Health(self.name, "planner", 1, "ready"), self.now)
            self.news += filter(None, [self.restarter.watch(self.now)])


def test_a_silent_service_that_does_no_work_is_started_again():
    patient = Patient()
    patient.live(1, beats=True)
    patient.live(1.9)
    assert not patient.news
    patient.live(0.3)
    assert "hung" in patient.news[0]
    assert patient.name == "planner.2"


def test_a_planner_that_searches_is_not_hung_until_that_has_gone_on_for_too_long():
    patient = Patient()
    patient.live(1, beats=True)
    patient.live(59, cpu_share=0.2)
    assert not patient.news
    patient.live(2, cpu_share=1)
    assert "hung" in patient.news[0]


def test_a_service_that_an_overloaded_machine_gives_no_time_is_not_hung():
    patient = Patient()
    patient.live(1, beats=True)
    patient.is_starved = True
    patient.live(20)
    assert not patient.news


def test_an_earlier_lifes_heartbeat_keeps_nobody_alive():
    patient = Patient()
    patient.status = 1
    patient.live(1)
    patient.name = "planner.1"
    patient.live(6, beats=True)
    assert len(patient.starts) == 3


def test_restarts_back_off_and_the_fifth_failure_is_the_last():
    patient, waits = Patient(), []
    for _ in range(4):
        patient.status, died = 1, patient.now
        patient.live(1)
        waits.append(patient.starts[-1] - died)
    assert waits == sorted(waits)
    assert waits[-1] > 4 * waits[0]
    patient.status = 1
    with pytest.raises(JobFailed, match=r"planner service failed 5 times.*ValueError: no good"):
        patient.live(1)


def test_failures_that_are_far_apart_never_add_up():
    patient = Patient()
    for _ in range(12):
        patient.status = -9
        patient.live(8, beats=True)
    assert patient.restarter.status().restarts == 12
