"""The compile cache, in a copy of the package with one small kernel."""

import shutil
import subprocess
import sys

import pytest

CALLER = """
from edgefit.kernels.callee import answer
from edgefit.kernels.compiler import kernel

@kernel
def call():
    return answer()
"""
CALLEE = """
from edgefit.kernels.compiler import inner

@inner
def answer():
    return {}
"""


@pytest.fixture
def start(root, folder, monkeypatch):
    shutil.copytree(root / "edgefit", folder / "edgefit")
    (folder / "edgefit/kernels/caller.py").write_text(CALLER)
    (folder / "edgefit/kernels/callee.py").write_text(CALLEE.format(1))
    monkeypatch.setenv("EDGEFIT_CACHE_DIR", str(folder / "cache"))
    command = [sys.executable, "-B", "-c", "from edgefit.kernels.caller import call; print(call())"]
    return lambda: subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def outcome(process):
    """The answer, and whether it compiled."""
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return int(output), "compiling" in errors


def test_two_first_runs_at_once_then_none_until_a_callee_changes(start, folder):
    assert [outcome(process)[0] for process in (start(), start())] == [1, 1]
    assert outcome(start()) == (1, False)
    (folder / "edgefit/kernels/callee.py").write_text(CALLEE.format(2))
    assert outcome(start()) == (2, True)


def test_a_cache_that_cannot_be_written_is_done_without(start, folder):
    (folder / "cache").write_text("a file in the folder's place")
    assert outcome(start()) == (1, True)
