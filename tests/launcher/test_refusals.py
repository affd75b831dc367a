"""What can be known beforehand is refused in one line, with no display anywhere near."""

import os
import signal
import subprocess
import threading

import pytest

from support.studies import TRIALRIG, trialrig


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run typo.yaml --study s --participant 01", "typo.yaml, line 4: steps.learning.trails: unknown key"),
        ("run impossible.yaml --study s --participant 01", "should rise and stay below trials (30)"),
        ("run reversal --study s --participant ../01", "The participant id '../01' cannot be used"),
        ("run reversal --study typo.yaml/s --participant 01", "Cannot write to the study folder"),
        ("run reversal --study s --participant 01 --autopilot", "--autopilot needs --rehearse"),
        ("run reversal-scanner --study s --participant 01", "needs scanner pulses"),
        ("run reversal --study s --participant 01 --resume", "There is no session sub-01_ses-1"),
        ("simulate reversal --study s --participants 2 --model reversal.ewe", "Did you mean 'reversal.ewa'?"),
        (
            "fit table.csv --model reversal --out s",
            "has no column 'outcome'. Its columns are: participant, choice.",
        ),
    ],
)
def test_bad_input_exits_with_2_and_one_line(tmp_path, write, arguments, message):
    write("typo.yaml", "extends: reversal\nsteps:\n  learning:\n    trails: 80")
    write("impossible.yaml", "extends: reversal\nsteps: {learning: {trials: 30}}")
    write("table.csv", "participant,choice\n1,1")
    done = trialrig(*arguments.split(), cwd=tmp_path, env=os.environ | {"DISPLAY": ""})
    assert (done.returncode, done.stdout) == (2, "")
    (line,) = done.stderr.splitlines()
    assert message in line
    assert not list(tmp_path.glob("s/**/sub-*"))


def test_a_question_that_nobody_can_answer_says_so(display, tmp_path, write):
    protocol = write("p.yaml", "steps: {briefing: {task: script, say: Lie still.}}")
    command = [*TRIALRIG, "run", protocol, "--study", tmp_path / "s", "--participant", "01", "--rehearse"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        is_said = any("Nobody can answer" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        process.communicate()
        watchdog.cancel()
    assert is_said


def test_a_terminal_that_the_task_would_cover_is_refused_as_the_window_is(
    display, tmp_path, write, monkeypatch
):
    monkeypatch.delenv("SSH_TTY", raising=False)
    protocol = write("p.yaml", "steps: {briefing: {task: script, say: Lie still.}}")
    command = [*TRIALRIG, "run", protocol, "--study", tmp_path / "s", "--participant", "01"]
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "wb"), os.fdopen(terminal, "rb") as typed:
        done = subprocess.run(command, stdin=typed, capture_output=True, text=True)
    assert done.returncode == 2 and "which the task would cover on the only screen" in done.stderr
    assert not list(tmp_path.glob("s/**/ses-*"))


def test_list_gives_one_name_a_line_when_piped():
    assert {"reversal", "reversal-operant", "reversal-scanner"} <= set(
        trialrig("list", "protocols").stdout.splitlines()
    )
    assert "reversal.two-rates-sticky" in trialrig("list", "models").stdout.splitlines()
