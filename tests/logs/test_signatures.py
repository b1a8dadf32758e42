import json
import subprocess
import sys

import pytest

from mxpreflight.data import shipped
from mxpreflight.facts.kernel_log import MARKERS
from mxpreflight.logs import validate_row
from mxpreflight.logs.matcher import Matcher
from mxpreflight.logs.signatures import Signature, card_address, named_checks

ROWS = shipped("signatures")
MATCHER = Matcher(ROWS)
SITE = {"id": "quota", "match": "quota hit", "message": "m", "fix": "f", "source": "s", "example": "GPU quota hit"}


def ids(line, before=""):
    return [match.signature.id for match in MATCHER.judge(line, before.encode())]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_an_example_gives_its_own_row_and_no_other(row):
    validate_row(row)
    before, _, line = row["example"].rpartition("\n")
    assert ids(line, before) == [row["id"]]
    for text in (row["message"], row.get("fix", "")):
        assert text.isascii() and not text.endswith(".")


def test_ids_are_unique_and_those_referred_to_exist():
    assert len(MATCHER.signatures) == len(ROWS)
    referred = {id for each in MATCHER.signatures.values() for id in (*each.follows, *each.cleared_by)}
    assert referred <= set(MATCHER.signatures)


def test_every_check_that_a_fix_names_exists():
    command = [sys.executable, "-m", "mxpreflight", "list", "--format", "json"]
    listing = json.dumps(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
    fixes = [case.get("fix", "") for row in ROWS for case in (row, *row.get("evidence", ()))]
    assert all(fix.count("(check ") == len(named_checks(fix.replace(", ", "."))) for fix in fixes)
    assert [check for fix in fixes for check in named_checks(fix) if f'"{check}"' not in listing] == []


def test_the_kernel_check_can_reach_every_lasting_row():
    reached = {
        row["id"]
        for table, markers in MARKERS.items()
        for row in shipped(table)
        if any(marker in row["example"] for marker in markers)
    }
    assert {row["id"] for row in ROWS if row.get("lasting")} <= reached


@pytest.mark.parametrize("code", range(1, 180))
def test_each_xid_has_one_row(code):
    (match,) = MATCHER.judge(f"NVRM: Xid (PCI:0000:3b:00): {code}, changed from 0x0 (None) to 0x1 (GPU Reset)")
    assert match.what.split()[:2] == ["Xid", str(code)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("OSError: [Errno 28] No space left on device: '/dev/shm/psm_1a2b'", "shm-full"),
        ("OSError: [Errno 28] No space left on device: '/root/.cache/x'", "disk-full"),
        ("OSError: [Errno 23] Too many open files in system", "host-file-limit"),
        ("ImportError: libnuma.so.1: cannot open shared object file: No such file", "verbs-library-missing"),
        ("libgomp: Thread creation failed: Resource temporarily unavailable", "thread-limit"),
        ("Killed", "killed"),
        ("Failed core proc(s): {'EngineCore_0': -9}", "killed"),
        ("bash: line 1:   17 Bus error               (core dumped) vllm serve m", "bus-error"),
        ("zmq.error.ZMQError: Address already in use (addr='tcp://localhost:5600')", "port-in-use"),
        ("ValueError: rpc_port at 30235 is not available in 30 seconds. It is used by a process", "port-in-use"),
        ("E0101 rdma_context.cpp:198] Failed to register memory 0x7f00: Bad address [14]", "mooncake-registration"),
        ("Exception: Capture cuda graph failed: CUDA out of memory. Tried to allocate 2 GiB", "gpu-out-of-memory"),
        ("Process failed for slice (retry_cnt: 0): transport retry counter exceeded", "verbs-retries-exceeded"),
        ("    assert self.total_num_kv_heads % tp_size == 0", "heads-not-divisible"),
        ("[MCR][E] mcSetDevice: Returned mcErrorInvalidDevice", "device-ordinal"),
        ("[MCR][E] mcFree: Returned mcErrorInvalidDevicePointer", "maca-call-failed"),
        ("E0101 master_client.cpp:370] RPC call failed: invalid rpc arg", "mooncake-versions"),
        ("TypeError: Builder.build() takes 3 positional arguments but 5 were given", "call-mismatch"),
        ("NVRM: GPU 0000:18:00.0: GPU has fallen off the bus.", "xid-off-the-bus"),
    ],
)
def test_other_forms_go_to_the_most_specific_row(line, expected):
    assert ids(line) == [expected]


@pytest.mark.parametrize(
    "line",
    [
        """WARNING 06-07 20:33:01 [rocm.py:28] Failed to import with ModuleNotFoundError("No module named 'amdsmi'")""",
        "WARNING 06-07 [import_utils.py:68] ImportError: libcudart.so.12: cannot open shared object file",
        "WARNING 06-07 20:33:01 [nixl_connector.py:72] NIXL is not available",
        "INFO 06-07 20:33:01 [network_utils.py:180] Port 29500 is already in use, trying port 29501",
        "INFO 06-07 [logger.py:40] Received request cmpl-1: prompt: 'what does CUDA out of memory mean?'",
        "node:1:1 [0] NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file: No such file",
        "node:1:1 [0] NCCL INFO MMAP allocated shareable host buffer /dev/shm/nccl-Ab12Cd size 4096",
        "NVRM: Xid (PCI:0000:3b:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)",
        'Killed 3 idle sessions; "OOMKilled": false',
        "TypeError: expected str, bytes or os.PathLike object, not NoneType",
        "    raise NotImplementedError",
        "WARNING 06-07 [gpu_worker.py:9] cudaHostRegister failed for rank=0 (code=1), transfers will still work",
        "NCCL INFO Call to ibv_modify_qp failed with 110 Connection timed out, retrying 1/34 after 100 msec of sleep",
        "WARNING 06-07 [cumem.py:9] cudaHostRegister failed (error 1); backups fall back to pageable memory.",
        "[2026-01-02 03:04:05 TP0] Some weights were not initialized from checkpoint: {'a'}",
        "NCCL INFO Detected mixed local Net device counts across ranks (min 1, max 2). Ignoring due to NCCL_IGNORE_NET",
        "NCCL INFO unlink shared memory /dev/shm/nccl-Ab12Cd failed, error: No such file or directory (2)",
        "E0101 gds.cpp:9] GDS: posix_fallocate failed for /data/kv",
        "requests.exceptions.JSONDecodeError: Expecting value: line 1 column 1 (char 0)",
        "Can not get local ip by remote",
        "batch (prefill): 79, running",
    ],
)
def test_look_alikes_match_nothing(line):
    assert ids(line) == []


@pytest.mark.parametrize(
    ("line", "address"),
    [
        ("METAX.BF00.D0.MC.ERROR x", "0000:0f:00.0"),
        ("METAX.B1000.MC.ERROR x", "0000:10:00.0"),
        ("MXGVM.B18A09.D1.V2.IOCTL.ALERT x", "0001:8a:01.1"),
        ("METAX.MC.ERROR -4 can not get user pages", None),
        ("NVRM: Xid (PCI:0009:01:00 GPU-I:05): 94, x", "0009:01:00"),
        ("NVRM: Xid (0000:03:00): 14, x", "0000:03:00"),
        ("pcieport 0000:97:02.0: PCIe Bus Error", "0000:97:02.0"),
        ("DMAR: [DMA Read NO_PASID] Request device [80:14.0] fault addr 0x0", "0000:80:14.0"),
        ("[26/Jun/2025:02:04:08 +0000] PUT /route", None),
    ],
)
def test_card_addresses(line, address):
    assert card_address(line) == address


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"id": "Quota Hit"}, "lower-case"),
        ({"id": "unrecognised"}, "reserved"),
        ({"match": []}, "needs `match`"),
        ({"match": 404}, "must be text"),
        ({"match": "hit"}, "5 to 200"),
        ({"match": "other words"}, "its own `example`"),
        ({"unless": "GPU"}, "its own `example`"),
        ({"near": "elsewhere"}, "its own `example`"),
        ({"pattern": "("}, "not a regular expression"),
        ({"status": "error"}, "fail, warn or pass"),
        ({"role": "root"}, "one of cause"),
        ({"fix": ""}, "needs a `fix`"),
        ({"message": None}, "must be text"),
        ({"lasting": "yes"}, "true or false"),
        ({"waiting": "yes"}, "true or false"),
        ({"evidence": [{"when": "x"}]}, "each entry"),
        ({"evidence": [{"when": "(", "message": "m", "fix": "f"}]}, "`when` is not a regular expression"),
        ({"message_zh": 1}, "must be text"),
        ({"message_zh": " "}, "`message_zh` must not be empty"),
        ({"status": "pass", "fix": "", "fix_zh": "f"}, "needs a `fix` beside it"),
        ({"evidence": [{"when": "x", "message": "m", "fix": "f", "fix_zh": None}]}, "each entry"),
        ({"evidence": [{"when": "x", "message": "m", "fix": "f", "fix_zh": ""}]}, "`fix_zh` must not be empty"),
        ({"mesage": "m"}, "no key 'mesage'"),
    ],
)
def test_a_bad_row_is_refused_with_the_reason(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        validate_row(SITE | change)


def test_a_fix_gains_the_command_for_its_checks():
    advice = Signature.of(SITE | {"fix": "Wait (check gpu.state, gpu.memory) or leave (check gpu.state)"}).advice
    assert advice.endswith("`mxpreflight --only gpu.state --only gpu.memory --only known -- LAUNCH`")


def test_a_site_adds_rows_and_replaces_ours(explained):
    quiet = SITE | {"id": "open-files", "match": "many open files", "status": "pass"}
    found = explained("GPU quota hit\nOSError: [Errno 24] Too many open files\n", rows=[SITE, quiet])
    assert {id: finding.status for id, finding in found.items()} == {"quota": "fail", "open-files": "pass"}
