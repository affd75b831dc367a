"""Work is done once, and gives the same tables wherever it runs."""

import os
import shutil
import socket
import ssl
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import psutil
import pytest
from filelock import FileLock

from support.studies import read_tsv
from trialrig.analysis import pipeline, separate_fits, tls
from trialrig.analysis.cache import Cache
from trialrig.analysis.cluster import workers_for
from trialrig.analysis.digests import digest
from trialrig.analysis.jobs import Job, Jobs
from trialrig.config.errors import InputError
from trialrig.launcher.simulating import simulate

MODELS = ["reversal.two-rates", "reversal.two-rates-sticky"]
OWN_MODEL = """
from trialrig.analysis.models.model import Model
from trialrig.analysis.models.reversal import DeltaRule
from trialrig.analysis.models.catalogue import find_models

class Forgetful(DeltaRule):
    def update(self, p, state, trial):
        after = super().update(p, state, trial)
        return type(after)(*({keep} * value for value in after))

(plain,) = find_models(["reversal.two-rates"])
MODELS = [Model("reversal.forgetful", Forgetful(), plain.free, plain.fixed, plain.tied)]
"""


@pytest.fixture
def fit(tmp_path, monkeypatch):
    """Fits so many people, eight at a time, and returns the progress lines about fitting."""
    monkeypatch.setattr(separate_fits, "_MOST_TOGETHER", 8)
    monkeypatch.setattr("trialrig.analysis.models.catalogue.OWN_MODELS", own := {})
    monkeypatch.setattr("trialrig.analysis.models.own.OWN_MODELS", own)
    rng = np.random.default_rng(0)
    trials = pd.DataFrame({"participant": np.repeat(np.arange(99), 60)})
    trials = trials.assign(choice=rng.integers(1, 3, len(trials)), outcome=rng.integers(0, 2, len(trials)))

    def run(people, out="out", models=MODELS, watch=lambda line: None, change=lambda rows: rows, **options):
        change(trials[trials["participant"] < people]).to_csv(tmp_path / "t.csv", index=False)
        lines = []
        pipeline.fit(
            tmp_path / "t.csv",
            models,
            tmp_path / out,
            progress=lambda line: (lines.append(line), watch(line)),
            **{"recovery": False} | options,
        )
        return [line for line in lines if line.startswith("Fitting")]

    return run


def tables(folder):
    found = {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.tsv")}
    assert len(found) > 4
    return found


def test_only_a_new_or_changed_participant_is_fitted_again(fit, tmp_path):
    assert fit(10)[-1] == "Fitting reversal: 10 of 10"
    assert fit(10) == []
    assert fit(11)[-1] == "Fitting reversal: 1 of 1"

    def flip(rows):
        return rows.assign(outcome=rows["outcome"].mask(rows.index == 70, 1 - rows["outcome"]))

    assert fit(11, change=flip)[-1] == "Fitting reversal: 1 of 1"
    fit(11, "fresh", change=flip)
    pd.testing.assert_frame_equal(read_tsv(tmp_path / "out/fits.tsv"), read_tsv(tmp_path / "fresh/fits.tsv"))
    assert len(list(tmp_path.glob("out/.cache/sub-*/*.npz"))) == 11

    next(tmp_path.glob("out/.cache/sub-3/*.npz")).write_bytes(b"PK\x03\x04 cut short")
    assert fit(11, change=flip)[-1] == "Fitting reversal: 1 of 1"
    prior = {"reversal": {"alpha_rew": {"kind": "beta", "a": 3, "b": 3}}}
    assert fit(11, change=flip, settings=prior)[-1] == "Fitting reversal: 11 of 11"


def test_an_edit_to_an_own_model_is_fitted_again(fit, write, tmp_path):
    logliks = []
    for keep in (0.9, 0.5):
        fit(2, models=[write("forgetful.py", OWN_MODEL.format(keep=keep))])
        logliks.append(read_tsv(tmp_path / "out/fits.tsv")["loglik"].tolist())
    assert logliks[0] != logliks[1]


def test_an_interrupted_analysis_goes_on(fit, tmp_path):
    def interrupt(line):
        if line == "Fitting reversal: 8 of 20":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(20, watch=interrupt)
    assert fit(20)[-1] == "Fitting reversal: 12 of 12"
    fit(20, "whole")
    assert tables(tmp_path / "out") == tables(tmp_path / "whole")


def test_a_cluster_that_loses_a_worker_gives_the_same_tables(fit, write, tmp_path):
    from distributed import Client, LocalCluster

    models = [*MODELS, write("forgetful.py", OWN_MODEL.format(keep=0.9))]
    fit(80, "here", models, recovery=True)
    killed = []
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        pids = client.run(os.getpid)

        def kill_a_busy_worker(line):
            for worker, tasks in client.processing().items():
                if tasks and not killed:
                    psutil.Process(pids[worker]).kill()
                    killed.append(worker)

        fit(80, "there", models, kill_a_busy_worker, recovery=True, scheduler=cluster.scheduler_address)
    assert killed
    assert tables(tmp_path / "there") == tables(tmp_path / "here")


SBATCH = """
if [ "$1" = --test-only ]; then
  grep -q -e '-p absent' || exit 0
  echo 'sbatch: error: invalid partition specified: absent' >&2
  exit 1
fi
bash -c "$(cat "$1")" >/dev/null 2>&1 &
echo Submitted batch job $!
"""


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    """Stand-ins for SLURM's commands, whose jobs run on this computer. Gives the way to change Dask's settings."""
    if sys.platform == "win32":
        pytest.skip("The stand-in for sbatch is a shell script.")
    import dask
    import dask_jobqueue  # noqa: F401  (it loads the defaults that are changed below)

    scripts = {"sbatch": SBATCH, "scancel": 'kill "$1"'}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    loopback = {
        "scheduler-options": {"host": "127.0.0.1"},
        "worker-extra-args": ["--host", "127.0.0.1", "--no-nanny"],
    }
    with dask.config.set({f"jobqueue.slurm.{key}": value for key, value in loopback.items()}):
        yield dask.config.set


def test_slurm_jobs_become_workers_and_one_that_ends_is_replaced(slurm, tmp_path):
    soon = {"distributed.deploy.lost-worker-timeout": "10ms", "distributed.adaptive.interval": "50ms"}
    (results := tmp_path / "l'étude $1").mkdir()
    with slurm(soon), workers_for(None, 1, results) as workers:
        ((_, first),) = workers.results([(os.getpid, ())], 1)
        assert first != os.getpid()
        psutil.Process(first).kill()
        ((position, second),) = workers.results([(os.getpid, ())], 1)
    assert position == 0 and second not in (first, os.getpid())


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a pair of Unix sockets.")
def test_a_broken_tls_connection_leaves_the_others_alone(monkeypatch):
    from distributed import Security

    monkeypatch.setattr(ssl.SSLContext, "sslsocket_class", ssl.SSLSocket)
    tls.dask_setup()
    keys = Security.temporary()
    client = keys.get_connection_args("client")["ssl_context"]
    server = keys.get_listen_args("scheduler")["ssl_context"]

    def connect():
        one, other = socket.socketpair()
        with ThreadPoolExecutor(1) as pool:
            near = pool.submit(server.wrap_socket, one, server_side=True)
            far = client.wrap_socket(other)
            return near.result(), far

    (broken, gone), (sound, silent) = connect(), connect()
    gone.close()
    with broken, sound, silent:
        with pytest.raises(OSError):
            broken.send(b"x")
        sound.setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            sound.recv(1)


def test_a_job_that_slurm_refuses_is_not_waited_for(slurm, tmp_path):
    with (
        slurm({"jobqueue.slurm.queue": "absent"}),
        pytest.raises(InputError, match="invalid partition specified: absent"),
        workers_for(None, 1, tmp_path),
    ):
        pass


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("trialrig.analysis.cluster._CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with (
            pytest.raises(InputError, match=f"no Dask scheduler at '{address}'"),
            workers_for(address, None, tmp_path),
        ):
            pass


def size_of(file):
    if not (content := file.read_bytes()):
        raise InputError(f"{file.name} is empty.")
    return {"size": np.array(len(content))}


def test_one_bad_job_leaves_the_others_and_a_file_counts_by_its_content(write, tmp_path):
    files = [write("a", "xx"), write("b", ""), tmp_path / "c"]
    jobs = Jobs(Cache(tmp_path / "out"))
    for content in ("xx", "xxx"):
        write("a", content)
        good, empty, absent = jobs.run("Sizing", size_of, [Job("../up", (file,)) for file in files])
        assert good["size"] == len(content) and str(empty) == "b is empty." and "Cannot read" in str(absent)
    assert all(file.parents[1].name == ".cache" for file in tmp_path.rglob("*.npz"))


def test_work_on_a_renamed_score_or_factor_is_other_work():
    score = pd.Series([1.0, 2.0], name="worry")
    cells = pd.DataFrame({"a": score, "b": score}).rename_axis(columns="block")
    assert digest(score) == digest(score.copy()) != digest(score.rename("fear"))
    assert digest(cells) == digest(cells.copy()) != digest(cells.rename_axis(columns="risk"))


def test_a_second_analysis_does_nothing_until_the_study_or_its_results_change(tmp_path):
    simulate("reversal", tmp_path, 3, seed=1)

    def works():
        lines = []
        assert pipeline.analyse(tmp_path, lines.append).is_file()
        return "Reading the journals" in lines

    assert works() and not works()
    (tmp_path / "derivatives/trialrig/fits.tsv").unlink()
    with (
        FileLock(tmp_path / "derivatives/trialrig/.lock"),
        pytest.raises(InputError, match="Another analysis"),
    ):
        works()
    assert works()
    shutil.rmtree(next(tmp_path.glob("sourcedata/sub-*")))
    assert works()
    assert read_tsv(tmp_path / "derivatives/trialrig/fits.tsv")["participant"].nunique() == 2
