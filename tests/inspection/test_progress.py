"""The verdicts that take minutes, a second machine or a control group, from samples that are written out."""

import pytest

from mxpreflight.host import processes
from mxpreflight.inspection.progress import Expected, diagnose
from mxpreflight.inspection.samples import Look, Watch
from mxpreflight.inspection.stacks import StackFrame, grouped, phase
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.needs import Endpoint


def stack(*calls):
    return tuple(StackFrame(call.partition(":")[2], call.partition(":")[0], 1) for call in calls)


REDUCING = stack("torch/distributed/distributed_c10d.py:all_reduce", "gpu_worker.py:Worker.execute_model")
JOINING = stack("torch/distributed/rendezvous.py:_create_c10d_store")
SYNCING = stack("torch/cuda/streams.py:Event.synchronize", "scheduler.py:Scheduler.process_batch_result")
STEPPING = stack("linear.py:forward", "gpu_worker.py:Worker.execute_model")
AWAITING = stack("torch/distributed/distributed_c10d.py:broadcast", "scheduler.py:Scheduler.recv_requests")
COMPILING = stack("torch/_inductor/scheduler.py:fuse")
SPINS = {"cpu": 1}


def tcp(state, local, remote=("0.0.0.0", 0)):
    return {"state": state, "local": list(local), "remote": list(remote), "queued": 0}


API = tcp("listening", ("0.0.0.0", 8000))
STORE = tcp("listening", ("::", 29501))


def judged(*ranks, seconds=2, age=30, sockets=(), nodes=1, node_rank=0, group=None):
    """Each rank is its stack, and what grows in a second or stays as it is."""

    def look(elapsed):
        members = {}
        for pid, own in enumerate([{}, *ranks], 10):
            grown = {name: own.get(name, 0) * elapsed for name in ("cpu", "faults", "io", "reads", "resident")}
            name = own.get("name", f"VLLM::Worker_TP{pid - 11}" if pid > 10 else "vllm")
            blocked = (own.get("blocked_at_last", []) if elapsed else []) + own.get("blocked", [])
            fixed = {"pid": pid, "name": name, "state": "S", "started": 0, "blocked": blocked}
            members[pid] = fixed | grown | {"parent": 10 if pid > 10 else 1}
        stacks = {pid: own["stack"] for pid, own in enumerate(ranks, 11) if "stack" in own}
        counts = {name: (group or {}).get(name, 0) * elapsed for name in ("periods", "throttled", "reclaimed")}
        return Look(age + elapsed, members, sockets, {"/sys/fs/cgroup": counts}, stacks, None if stacks else "absent")

    sizes = {"tp": len(ranks), "pp": nodes, "dp": 1, "attention_tp": 1, "weight_shards": 1, "positions": (0,)}
    meeting = Endpoint("the rendezvous", "10.0.0.1", 29501, "--master-addr")
    layout = Layout(**sizes, nodes=nodes, node_rank=node_rank, arithmetic="", rendezvous=meeting)
    return diagnose(Watch.between(10, look(0), look(seconds)), Expected(layout, () if node_rank else (8000,)))


def verdict(*ranks, **circumstances):
    finding = judged(*ranks, **circumstances).findings[0]
    return f"{finding.status} {(finding.rule or '').rpartition('.')[2]}".strip()


def guest(address):
    return tcp("connected", ("10.0.0.1", 29501), (address, 40000))


IN_IT = SPINS | {"stack": REDUCING}
BLOCKED = {"blocked": [{"tid": 11, "wchan": "mx_wait", "switches": 5}]}
OWN = [guest("10.0.0.1"), tcp("connected", ("10.0.0.1", 40000), ("10.0.0.1", 29501))]


@pytest.mark.parametrize(
    ("ranks", "circumstances", "expected"),
    [
        ([IN_IT, IN_IT], {"sockets": [API]}, "warn in-collective"),
        ([IN_IT, IN_IT], {"sockets": [API], "seconds": 60}, "fail in-collective"),
        ([SPINS | {"stack": REDUCING[:1]}], {"sockets": [API], "seconds": 60}, "warn in-collective"),
        ([IN_IT | {"reads": 1}, IN_IT], {"sockets": [API], "seconds": 60}, "pass"),
        ([IN_IT, SPINS | {"stack": COMPILING}], {"seconds": 60}, "pass"),
        ([IN_IT, SPINS | {"name": "cc1plus"}], {"seconds": 60}, "pass"),
        ([IN_IT], {"seconds": 60, "nodes": 2, "sockets": [STORE, guest("10.0.0.2")]}, "warn in-collective"),
        ([SPINS | {"stack": AWAITING}] * 2, {"sockets": [API], "seconds": 60}, "pass"),
        ([SPINS, SPINS], {"sockets": [API], "seconds": 60}, "pass"),
        ([SPINS, SPINS], {"seconds": 60}, "warn no-progress"),
        ([SPINS | {"stack": SYNCING}], {"sockets": [API], "seconds": 60}, "fail on-device"),
        ([SPINS | {"stack": STEPPING}], {"sockets": [API]}, "warn no-progress"),
        ([BLOCKED], {"seconds": 60}, "fail in-driver"),
        ([BLOCKED | {"io": 1 << 20}], {"seconds": 60}, "pass"),
        ([{}, BLOCKED], {"seconds": 60}, "warn in-driver"),
        ([{"stack": JOINING}], {"nodes": 2, "sockets": [STORE, *OWN]}, "warn waiting-for-rank"),
        ([{"stack": JOINING}], {"nodes": 2, "sockets": [STORE, *OWN], "age": 400}, "fail waiting-for-rank"),
        ([{}], {"nodes": 3, "sockets": [STORE, guest("10.0.0.2")], "age": 400}, "warn waiting-for-rank"),
        ([{}], {"nodes": 2, "sockets": [STORE, guest("10.0.0.2")]}, "warn no-progress"),
        ([{}], {"nodes": 2, "node_rank": 1}, "warn waiting-for-rank"),
        ([{"stack": AWAITING}], {"nodes": 2, "node_rank": 1}, "pass"),
        (
            [{}],
            {"nodes": 2, "node_rank": 1, "sockets": [tcp("connected", ("10.0.0.2", 40000), ("10.0.0.1", 29501))]},
            "unknown undecided",
        ),
        ([{}], {"sockets": [tcp("connecting", ("10.0.0.1", 40000), ("203.0.113.1", 443))]}, "warn connecting"),
        ([{}], {"sockets": [API | {"queued": 3}]}, "warn not-accepting"),
    ],
)
def test_verdicts(ranks, circumstances, expected):
    assert verdict(*ranks, **circumstances) == expected


@pytest.mark.parametrize("ranks", [[SPINS, {}], [SPINS, {}, SPINS, SPINS], [{}, SPINS, {}]])
def test_the_rank_that_differs_is_named_without_stacks(ranks):
    assert "VLLM::Worker_TP1 (pid 12) differs" in judged(*ranks).findings[0].message


@pytest.mark.parametrize(
    ("group", "rule"),
    [
        ({"periods": 10, "throttled": 9}, "limits.throttling.cpu"),
        ({"periods": 10, "throttled": 1}, None),
        ({"reclaimed": 4}, "limits.throttling.memory"),
    ],
)
def test_a_throttled_server_is_slow_and_not_stuck(group, rule):
    diagnosis = judged({"faults": 1000}, group=group)
    assert (diagnosis.condition, diagnosis.findings[-1].rule) == ("working", rule)


def test_equal_stacks_stand_once_after_the_one_that_differs():
    lines = grouped({"a": REDUCING, "b": SYNCING, "c": REDUCING})
    assert [line for line in lines if not line.startswith(" ")] == ["b:", "a, c:"]


def test_a_compiled_model_that_runs_is_not_compiling():
    assert phase(stack("torch/_dynamo/eval_frame.py:_fn", "gpu_worker.py:execute_model")) == "step"


@pytest.mark.parametrize(
    ("membership", "group"),
    [("0::/pod/box", "/sys/fs/cgroup/pod"), ("3:cpu,cpuacct:/pod", "/sys/fs/cgroup/cpu,cpuacct")],
)
def test_a_quota_on_a_parent_group_is_read(monkeypatch, membership, group):
    texts = {"/proc/7/cgroup": membership, f"{group}/cpu.stat": "nr_periods 20\nnr_throttled 15\n"}
    monkeypatch.setattr(processes, "_text", lambda path: texts.get(path, ""))
    assert {"group": group, "periods": 20, "throttled": 15, "reclaimed": 0} in processes.throttling(7)


@pytest.mark.parametrize(("seconds", "shown", "longer"), [(0.21, "0.2", 60), (2.04, "2", 60), (60.3, "60", 120)])
def test_a_stall_says_how_long_it_was_watched_and_advises_longer(seconds, shown, longer):
    finding = judged({}, seconds=seconds).findings[0]
    assert f"in {shown} s" in finding.message and f"--interval {longer}`" in finding.fix


def test_a_main_thread_that_is_blocked_for_a_moment_does_not_make_a_drivers_thread_a_failure():
    rank = {"blocked": [{"tid": 99, "wchan": "mx_poll", "switches": 1}], "blocked_at_last": BLOCKED["blocked"]}
    finding = judged(rank, sockets=[API], seconds=60).findings[0]
    assert (finding.status, finding.doubt) == ("warn", "a driver's own thread may wait so")
    assert "11/task/99" in finding.fix
