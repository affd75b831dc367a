"""Runs jobs on a Dask cluster: one that is there already, or one that SLURM is asked for."""

import contextlib
import pickle
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from trialrig.analysis import tls
from trialrig.analysis.digests import software_digest
from trialrig.analysis.jobs import Call, Threads, Workers
from trialrig.config.errors import InputError, SessionError

_CONNECT_TIMEOUT_S = 10


class Cluster:
    """Dask gives the jobs of a worker that dies to the others."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def results(self, calls: Sequence[Call], at_once: int) -> Iterator[tuple[int, Any]]:
        import cloudpickle
        import distributed
        from distributed.comm import CommClosedError

        # The workers cannot import a lab's own model, so its code goes with the job.
        if own := sys.modules.get("trialrig_own_model"):
            cloudpickle.register_pickle_by_value(own)
        futures = {
            self._client.submit(_work, software_digest(), cloudpickle.dumps(call), pure=False): position
            for position, call in enumerate(calls)
        }
        try:
            # Dask's own fetching of results would wait for ever for one that a broken connection has lost.
            for future in distributed.as_completed(futures, self._client.loop):
                yield futures.pop(future), future.result()
        except (distributed.KilledWorker, distributed.CancelledError, CommClosedError) as failure:
            raise SessionError(
                f"The cluster could not finish: {failure} What was done is kept. Run the command again to go on."
            ) from None


def _work(software: str, call: bytes) -> Any:
    if software != software_digest():
        raise InputError(
            "A Dask worker has other versions of Trialrig or its libraries, so its results could differ. Start "
            "the workers from the same installation."
        )
    function, arguments = pickle.loads(call)
    return function(*arguments)


@contextlib.contextmanager
def workers_for(scheduler: str | None, slurm_jobs: int | None, results: Path) -> Iterator[Workers]:
    """With neither a scheduler's address nor a number of SLURM jobs, this computer's cores."""
    if scheduler is None and slurm_jobs is None:
        yield Threads()
        return
    if scheduler is not None and slurm_jobs is not None:
        raise InputError("Give either --scheduler or --slurm, not both.")
    import distributed

    tls.dask_setup()
    with contextlib.ExitStack() as stack:
        target = stack.enter_context(_slurm(slurm_jobs, results)) if slurm_jobs is not None else scheduler
        try:
            client = distributed.Client(target, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as failure:
            raise InputError(f"There is no Dask scheduler at '{scheduler}': {failure}") from None
        stack.callback(client.close)
        yield Cluster(client)


@contextlib.contextmanager
def _slurm(jobs: int, results: Path) -> Iterator[Any]:
    import dask

    try:
        from dask_jobqueue.slurm import SLURMCluster, SLURMJob
    except ImportError:
        raise InputError(
            "--slurm needs the extra `cluster`. In the Trialrig folder, run: python3 bootstrap.py install"
        ) from None
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs SLURM's `sbatch`, which is not on this computer's PATH.")

    class QuotingJob(SLURMJob):  # type: ignore[misc]
        """dask-jobqueue puts paths into its script unquoted, where a space would stop every worker."""

        def __init__(self, *given: Any, security: Any, worker_extra_args: list[str], **named: Any) -> None:
            files = security.get_tls_config_for_role("worker")
            keys = [f"--tls-{key.replace('_', '-')}={files[key]}" for key in ("ca_file", "cert", "key")]
            super().__init__(*given, worker_extra_args=[*worker_extra_args, shlex.join(keys)], **named)

    lab = dask.config.get("jobqueue.slurm")
    preloads = ["--preload", tls.__name__, "--preload-nanny", tls.__name__]
    # Others on the cluster's network must not reach the data, so the workers share keys through the study.
    with SLURMCluster(
        job_cls=QuotingJob,
        python=lab["python"] or shlex.quote(sys.executable),
        n_workers=0,
        cores=lab["cores"] or 4,
        memory=lab["memory"] or "16GB",
        processes=lab["processes"] or 1,
        security=True,
        shared_temp_directory=str(results),
        worker_extra_args=[*lab["worker-extra-args"], "--no-dashboard", *preloads],
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"} | lab["scheduler-options"],
    ) as cluster:
        # Dask submits in the background, and would wait for ever for a job that SLURM has refused.
        trial = subprocess.run(
            ["sbatch", "--test-only"], input=cluster.job_script(), capture_output=True, encoding="utf-8"
        )
        if trial.returncode:
            raise InputError(
                f"SLURM refuses the job: {' '.join(trial.stderr.split()).rstrip('.')}. Set its queue, account "
                "and size in ~/.config/dask/jobqueue.yaml."
            )
        # This also replaces a job that reaches its time limit.
        cluster.adapt(minimum_jobs=jobs, maximum_jobs=jobs)
        yield cluster
