"""One test of each outcome, for tests/e2e/test_host_itself.py. They are collected only when this file is named."""

import subprocess

import pytest

from vm import guest


def test_passes():
    assert guest.BOOT == "plain"


def test_fails():
    assert guest.BOOT == "another"


def test_is_skipped():
    pytest.skip("for a reason")


def test_ends_the_guest():
    guest.only_in_guest()
    subprocess.run(["busybox", "poweroff", "-f"], check=True)


def test_comes_too_late():
    assert guest.BOOT == "plain"
