"""Reaching the nodes of a running Ray cluster, in the environment that its workers inherit."""

import contextlib
import importlib
import os
from collections.abc import Callable, Sequence
from typing import Any

from mxpreflight.cluster.names import told_apart
from mxpreflight.cluster.ray_cards import RayView
from mxpreflight.cluster.remote import KILL_SECONDS, OUTPUT_LIMIT, PROGRAM, Job, JobEnd, Waiting
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.messages import say

START_SECONDS = 15  # for Ray to start a worker process
# Older releases blank the visibility variables in a task that asks for no card, which would hide every card.
KEEP_VISIBLE = ("RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES", "RAY_EXPERIMENTAL_NOSET_ASCEND_RT_VISIBLE_DEVICES")


def _task() -> Callable[[list[str], list[str]], tuple[int, str, str]]:
    """A nested function travels by value, so it also runs on a node that lacks mxpreflight."""
    program, ours, most = PROGRAM, KEEP_VISIBLE, OUTPUT_LIMIT + 1

    def mxpreflight(wrapper: list[str], argv: list[str]) -> tuple[int, str, str]:
        import os
        import shutil
        import subprocess
        import sys

        if argv[0] == program and not shutil.which(program):
            argv = [sys.executable, "-m", *argv]
        env = {name: value for name, value in os.environ.items() if name not in ours}
        # Not pipes, which a process stuck in a driver would hold open.
        with open(os.memfd_create("out"), "rb") as out, open(os.memfd_create("err"), "rb") as err:
            code = subprocess.call([*wrapper, *argv], stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=env)
            texts = [os.pread(file.fileno(), most, 0).decode(errors="replace") for file in (out, err)]
        return code, texts[0], texts[1]

    return mxpreflight


def _last_line(error: BaseException) -> str:
    return str(error).strip().rpartition("\n")[2][:300] or type(error).__name__


class Ray:
    def __init__(self, patience: float) -> None:
        try:
            self._ray: Any = importlib.import_module("ray")
        except ImportError:
            raise UsageError(
                say("--ray needs Ray: install mxpreflight in the Python that started the cluster")
            ) from None
        try:
            records, free, here = Deadline.after(patience).call(self._connect)
        except Exception as error:
            raise UsageError(
                say(
                    "cannot reach a Ray cluster (run this on one of its nodes, or set RAY_ADDRESS): {reason}",
                    reason=_last_line(error),
                )
            ) from None
        alive = sorted((each for each in records if each["Alive"]), key=_rank)
        addresses = [each["NodeManagerAddress"] for each in alive]
        self.names = told_apart([each["NodeManagerHostname"] for each in alive], addresses)
        self._ids = {name: each["NodeID"] for name, each in zip(self.names, alive, strict=True)}
        # Ray remembers a node that was restarted, under its old id.
        gone = (each for each in records if each["NodeManagerAddress"] not in addresses)
        self.view = RayView(
            {name: each["Resources"] for name, each in zip(self.names, alive, strict=True)},
            free,
            sorted({f"{each['NodeManagerHostname']} ({each['NodeManagerAddress']})" for each in gone}),
            next((name for name, id in self._ids.items() if id == here), None),
        )

    def _connect(self) -> tuple[list[dict[str, Any]], dict[str, float], str]:
        # With an address, Ray joins a cluster and never starts one.
        address = os.environ.get("RAY_ADDRESS", "").strip()
        address = "auto" if address in ("", "local") else address
        self._ray.init(address=address, log_to_driver=False, logging_level="error")
        return self._ray.nodes(), self._ray.available_resources(), self._ray.get_runtime_context().get_node_id()

    def run(self, jobs: Sequence[Job], waiting: Waiting, *, at_once: bool = False) -> list[JobEnd]:
        ray, strategies = self._ray, importlib.import_module("ray.util.scheduling_strategies")
        # With no CPU asked for, a task also runs on a node that is fully booked.
        task = ray.remote(num_cpus=0, max_retries=0, runtime_env={"env_vars": dict.fromkeys(KEEP_VISIBLE, "1")})(
            _task()
        )
        calls = []
        for job in jobs:
            there = strategies.NodeAffinitySchedulingStrategy(self._ids[job.node], soft=False)
            calls.append(task.options(scheduling_strategy=there).remote(job.wrapper, list(job.argv)))
        deadline = Deadline.after(max(job.seconds for job in jobs) + KILL_SECONDS + START_SECONDS)
        pending, nodes = calls, {call: job.node for call, job in zip(calls, jobs, strict=True)}
        while pending and deadline.left:
            _, pending = ray.wait(pending, num_returns=len(pending), timeout=min(0.5, deadline.left))
            waiting(len(jobs), [nodes[call] for call in pending])
        return [JobEnd(None) if call in pending else self._result(call) for call in calls]

    def _result(self, call: Any) -> JobEnd:
        try:
            return JobEnd(*self._ray.get(call, timeout=KILL_SECONDS))
        except self._ray.exceptions.RayError as error:
            return JobEnd(None, err=_last_line(error), unreachable=say("See `ray status`, and that node's raylet.err"))

    def close(self) -> None:
        with contextlib.suppress(Exception):
            Deadline.after(5).call(self._ray.shutdown)


def _rank(record: dict[str, Any]) -> tuple[bool, int, str, str]:
    """The head first, then gpu2 before gpu10."""
    name = record["NodeManagerHostname"]
    return "node:__internal_head__" not in record["Resources"], len(name), name, record["NodeManagerAddress"]
