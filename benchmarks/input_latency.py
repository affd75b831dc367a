"""Time stamps of serial input, and the delay from flip to marker, beside the usual ways of doing both.

Every way drives the same PsychoPy window under Xvfb, with 12 ms of Python in each frame. The devices are
emulators on pseudo-terminals, in another process, so USB and display delays are not included. Linux only.

    python benchmarks/input_latency.py [--presses N]
"""

import argparse
import contextlib
import gc
import multiprocessing
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import serial

from trialrig.config.protocol import Protocol
from trialrig.config.rig import Rig
from trialrig.experiments.engine.interfaces import Screen
from trialrig.experiments.engine.stage import Stage
from trialrig.experiments.journal import read_journal
from trialrig.experiments.plan import SessionId, make_plan
from trialrig.experiments.processes.presenting import RecorderLink
from trialrig.experiments.processes.recording import RecorderFiles, record
from trialrig.experiments.protocols import load_protocol
from trialrig.hardware.emulators.bench import bench_in_process
from trialrig.hardware.emulators.catalogue import emulators_for
from trialrig.hardware.switchboard import stamped
from trialrig.stimulus.drawing import Drawing

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.display import virtual_display

WORK_NS = 12_000_000
FRAMES_PER_MARKER = 3
CODE = 200
DRAWING = Drawing(None, [])
SCREEN = Screen(DRAWING, "fixation", {})


def rig_on(ports):
    return Rig.model_validate(
        {
            "display": {"window_px": (160, 120)},
            "inputs": {"box": {"kind": "forp-characters", "port": ports["box"]}},
            "responses": {"left": "box.blue", "right": "box.yellow"},
            "markers": [{"kind": "triggerbox", "port": ports["triggerbox"]}],
        }
    )


def frames(bench, presses):
    """Have the box pressed at random moments, and yield each frame's number after that frame's work."""
    gaps_ns = np.random.default_rng(1).uniform(20e6, 40e6, presses)
    taps_ns = (time.perf_counter_ns() + 200e6 + gaps_ns.cumsum()).astype(int).tolist()
    bench.call("box", "tap_at", [(t_ns, "blue") for t_ns in taps_ns])
    number = 0
    while (now_ns := time.perf_counter_ns()) < taps_ns[-1] + 200e6:
        while time.perf_counter_ns() < now_ns + WORK_NS:
            pass
        yield (number := number + 1)


def poll_each_frame(window, bench, presses):
    """Markers are written in the flip's own callback, which nothing can beat."""
    stamps_ns, flips_ns = [], []
    box = serial.Serial(bench.terminals["box"], 19_200, timeout=0)
    with box, serial.Serial(bench.terminals["triggerbox"]) as markers:
        for number in frames(bench, presses):
            if number % FRAMES_PER_MARKER == 0:
                window.psychopy.callOnFlip(lambda: flips_ns.append(time.perf_counter_ns()))
                window.psychopy.callOnFlip(markers.write, bytes([CODE]))
            window.flip(SCREEN, 0.0, False)
            stamps_ns += [time.perf_counter_ns()] * len(box.read(100))
    return stamps_ns, flips_ns


def reader_thread(window, bench, presses):
    stamps_ns = []

    def read():
        while box.read(1):
            stamps_ns.append(time.perf_counter_ns())

    with serial.Serial(bench.terminals["box"], 19_200) as box:
        reader = threading.Thread(target=read)
        reader.start()
        for _ in frames(bench, presses):
            window.flip(SCREEN, 0.0, False)
        box.cancel_read()
        reader.join()
    return stamps_ns, []


def reader_thread_switching_fast(window, bench, presses):
    usual_s = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)
    try:
        return reader_thread(window, bench, presses)
    finally:
        sys.setswitchinterval(usual_s)


def trialrig(window, bench, presses):
    """The session's own recorder process, with its journal, and the session's own frame loop."""
    plan = make_plan(load_protocol("reversal"), rig_on(bench.terminals), SessionId("01", "1"), "live", 1)
    context = multiprocessing.get_context("spawn")
    (operator, to_operator), (presentation, to_presentation) = context.Pipe(), context.Pipe()

    with tempfile.TemporaryDirectory() as folder:
        files = RecorderFiles(Path(folder, "journal.jsonl"), Path(folder, "lock"), Path(folder))
        recorder = context.Process(
            target=record, args=(plan.header(1), files, None, to_operator, to_presentation)
        )
        listener = context.Process(target=listen, args=[operator])
        recorder.start()
        listener.start()
        for end in (operator, to_operator, to_presentation):
            end.close()
        link = RecorderLink(presentation)
        link.await_word()
        link.send(stamped("display"))
        link.await_word()
        stage = Stage(window, link)
        stage.marker_codes = {"onset": CODE}
        stage.switch(SCREEN)
        for number in frames(bench, presses):
            if number % FRAMES_PER_MARKER == 0:
                stage.switch(SCREEN, marker="onset")
            else:
                stage.frame()
        presentation.close()
        recorder.join()
        listener.join()
        records = read_journal(files.journal)
    print(f"The recorder's priority was {next(r['priority'] for r in records if r['type'] == 'recorder')}.")
    written_ms = np.median(
        [(r["t_ns"] - r["wanted_ns"]) / 1e6 for r in records if r["type"] == "marker_sent"]
    )
    print(
        f"Its write returned {written_ms:.3f} ms after the flip at the median. The table times the arrival."
    )
    return ([r["t_ns"] for r in records if r["type"] == kind] for kind in ("press", "marker"))


def listen(operator):
    """Stands in for the operator's process."""
    with contextlib.suppress(EOFError):
        while True:
            operator.recv()


def measure(way, window, presses):
    """The errors of the time stamps and the delays of the markers, in ms."""
    with bench_in_process(emulators_for(rig_on({"box": "a", "triggerbox": "b"})), terminals=True) as bench:
        stamps_ns, flips_ns = way(window, bench, presses)
        pressed_ns = [event["t_ns"] for event in bench.events("box", "pressed")]
        received = bench.events("triggerbox", "received")
    marked_ns = [event["t_ns"] for event in received for code in event["data"] if code == CODE and flips_ns]
    ended_ns = [event["t_ns"] for event in received for code in event["data"] if code == 0]
    if way is trialrig:
        median_ms, p99_ms = np.percentile(np.subtract(ended_ns[1:], marked_ns) / 1e6, [50, 99])
        print(f"A 10 ms pulse lasted {median_ms:.2f} ms at the median and {p99_ms:.2f} ms at p99.\n")
    assert len(stamps_ns) == len(pressed_ns) == presses, f"{way.__name__} lost input"
    assert len(marked_ns) == len(flips_ns), f"{way.__name__} lost markers"
    return np.subtract(stamps_ns, pressed_ns) / 1e6, np.subtract(marked_ns, flips_ns) / 1e6


def cells(values_ms):
    return f"{np.median(values_ms):.3f} | {np.percentile(values_ms, 99):.3f}" if len(values_ms) else " | "


def measure_all(ways, presses):
    from trialrig.stimulus.window import Window

    rig, protocol = rig_on({"box": "a", "triggerbox": "b"}), Protocol(name="bench", steps={"none": None})
    with contextlib.closing(Window(rig, protocol, [DRAWING], needs_vsync=False)) as window:
        gc.freeze()
        return {name: measure(way, window, presses) for name, way in ways.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--presses", type=int, default=250)
    presses = parser.parse_args().presses
    ways = {
        "Poll each frame; marker in `callOnFlip`": poll_each_frame,
        "Reader thread": reader_thread,
        "Reader thread, 0.5 ms switch interval": reader_thread_switching_fast,
        "Trialrig": trialrig,
    }
    with virtual_display(320, 240) as screen:
        os.environ["DISPLAY"] = screen.name
        # PsychoPy's process must end before its X server does.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results = process.submit(measure_all, ways, presses).result()
    ours_ms = np.median(results["Trialrig"][0])
    print(
        "| Way | Stamp error, median (ms) | p99 | Times Trialrig's median | Flip to marker, median (ms) | p99 |"
    )
    print("|---|---|---|---|---|---|")
    for name, (errors_ms, delays_ms) in results.items():
        print(f"| {name} | {cells(errors_ms)} | {np.median(errors_ms) / ours_ms:.0f} | {cells(delays_ms)} |")


if __name__ == "__main__":
    main()
