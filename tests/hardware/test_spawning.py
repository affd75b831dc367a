import multiprocessing
import os
import signal
import sys

import pytest

from trialrig.hardware.spawning import start_deaf


@pytest.mark.skipif(sys.platform == "win32", reason="os.kill ends a process there")
def test_ctrl_c_during_a_childs_imports_does_not_reach_it():
    ours = signal.getsignal(signal.SIGINT)
    child = multiprocessing.get_context("spawn").Process(target=int)
    start_deaf(child)
    os.kill(child.pid, signal.SIGINT)
    child.join()
    assert (child.exitcode, signal.getsignal(signal.SIGINT)) == (0, ours)
