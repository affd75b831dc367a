"""When a scanner run's kept volumes began and ended, by its pulses."""

from typing import NamedTuple

import numpy as np

from trialrig.analysis.models.priors import Array
from trialrig.experiments.runs import Run
from trialrig.experiments.timing import scan_pulses_ns

# Pulses that are further than this from a whole number of TRs apart do not begin volumes of one scan.
_ASTRAY_TRS = 0.1


class Imaging(NamedTuple):
    # From the first volume kept to the run's time zero. A lost or doubled dummy pulse makes it a whole TR.
    zero_s: float
    # From the first volume kept to the end of the last.
    end_s: float
    volumes: int
    # Time zero may be on the wrong pulse, and the pulses do not say on which it belongs.
    in_doubt: bool


def imaging_of(run: Run) -> Imaging:
    assert run.zero_ns is not None
    sequence, scanner = run.header["protocol"]["scanner"], run.header["rig"]["scanner"]
    times_s = (np.array(scan_pulses_ns(run) or [run.zero_ns]) - run.zero_ns) / 1e9
    starts_s = times_s[times_s >= 0][:: scanner["pulses_per_volume"]]
    tr_s = _measured_tr_s(np.diff(starts_s)) if len(starts_s) > 3 else sequence["tr_s"]
    late_trs = -times_s[0] / tr_s - sequence["dummy_volumes"] * scanner["dummies_send_pulses"]
    in_doubt = abs(late_trs - round(late_trs)) > _ASTRAY_TRS
    zero_s = 0.0 if in_doubt else round(late_trs) * tr_s
    end_s = zero_s + starts_s.max(initial=0) + tr_s
    volumes = round(end_s / tr_s)
    if run.complete and sequence.get("volumes"):
        in_doubt |= volumes != sequence["volumes"]
    return Imaging(zero_s, float(end_s), volumes, bool(in_doubt))


def _measured_tr_s(gaps_s: Array) -> float:
    """The mean of the whole gaps. A median keeps the error of a box that is polled, which adds up to a volume."""
    usual_s = np.quantile(gaps_s, 0.5, method="higher")
    return float(gaps_s[abs(gaps_s - usual_s) <= _ASTRAY_TRS * usual_s].mean())
