import errno
import os

import pytest

from mxpreflight.data import Tables
from mxpreflight.errors import Skip
from mxpreflight.facts.cards import Card, Cards
from mxpreflight.facts.kernel_log import kernel_log
from mxpreflight.host import Host, kmsg, system
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import translated
from mxpreflight_checks.kernel import faults

NOW = 10_000_000
CARDS = Cards((Card(0, "0000:0f:00.0", "C500", 1, 0), Card(1, "0000:2b:00.0", "C500", 1, 0)), "mx-smi", None)
RING = "MXCD.B2B00.D0.RINGBUF.ERROR type 0x0 create ringbuf failed, -110"


class Logged(Host):
    """A machine whose kernel log is a file."""

    def __init__(self, path, **how):
        super().__init__()
        self.how = {"path": str(path), **how}

    def ask(self, reader, *question, **how):
        return NOW if reader is system.uptime else super().ask(reader, *question, **how, **self.how)


@pytest.fixture
def log(tmp_path):
    def write(*records, tables=None, **how):
        records = [(NOW, "Linux version 6.1.0\n SUBSYSTEM=pci"), *records]
        lines = (f"3,{n},{(NOW - age) * 10**6},-;{text}" for n, (age, text) in enumerate(records))
        (tmp_path / "kmsg").write_text("\n".join(lines))
        return kernel_log(Logged(tmp_path / "kmsg", **how), tables or Tables())

    return write


def test_a_recent_fault_warns_once(log):
    (finding,) = faults(log((400, RING), (300, RING), (300, RING.replace("0x0", "0x1"))), None, CARDS)
    assert finding.status == "warn" and "mx-smi -i N -r" in finding.fix
    assert finding.message.endswith("(0000:2b:00.0, 3 lines, last 5 minutes ago)")


def test_a_fault_is_told_in_chinese(log):
    (finding,) = faults(log((400, RING)), None, CARDS)
    assert "未能创建计算队列" in translated(finding.message, "zh")
    assert "结束卡上的残留进程" in translated(finding.fix, "zh")


def test_each_card_is_a_subject_of_its_own(log):
    seen = log((400, RING), (300, RING.replace("B2B00", "BF00")), (200, RING))
    assert sorted((each.rule, each.subject) for each in faults(seen, None, CARDS)) == [
        ("kernel.faults.recent", "0"),
        ("kernel.faults.recent", "1"),
    ]


def test_an_old_fault_is_mentioned_with_its_age(log):
    (finding,) = faults(log((20 * 86400, RING)), None, CARDS)
    assert finding.status == "pass" and "20 days ago" in finding.message


def test_only_the_launchs_cards_count(log):
    first, second = (Placement((card,), True, False) for card in CARDS.cards)
    assert [each.status for each in faults(log((60, RING)), second, CARDS)] == ["warn"]
    (finding,) = faults(log((60, RING)), first, CARDS)
    assert finding.status == "pass" and "not used here (0000:2b:00.0)" in finding.message
    assert [each.status for each in faults(log((60, RING)), first._replace(certain=False), CARDS)] == ["warn"]


def test_with_no_list_of_cards_it_cannot_tell(log):
    assert [each.status for each in faults(log((60, RING)), None, None)] == ["unknown"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("NVRM: Xid (PCI:0000:2b:00): 79, GPU has fallen off the bus.", "warn"),
        ("NVRM: Xid (PCI:0000:2b:00): 119, pid=1, name=python, Timeout", "warn"),
        ("metax 0000:0f:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Data Link Layer", "warn"),
        ("nvme 0000:34:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Data Link Layer", "pass"),
        ("NVRM: Xid (PCI:0000:3c:00): 79, GPU has fallen off the bus.", "pass"),
        ("NVRM: Xid (PCI:0000:2b:00): 31, pid=1, name=python, MMU Fault", "pass"),
        ("NVRM: Xid (PCI:0000:2b:00): 45, pid=1, name=python, Ch 00000008", "pass"),
        ("METAX.BF00.D0.MC.ERROR failed to create bo on domain VRAM, -12", "pass"),
        ("METAX.BF00.D0.MC.ERROR init_user_pages failed, -4", "pass"),
        ("Memory cgroup out of memory: Killed process 12 (python3) total-vm:1kB", "pass"),
    ],
)
def test_only_what_outlives_a_process_warns(log, text, status):
    assert [each.status for each in faults(log((60, text)), None, CARDS)] == [status]


def test_a_quiet_log_loads_no_table(log):
    class Closed(Tables):
        def rows(self, table):
            raise AssertionError(table)

    (finding,) = faults(log((5, "NVRM: loading NVIDIA UNIX Open Kernel Module"), tables=Closed()), None, CARDS)
    assert (finding.status, finding.message) == ("pass", "no recent card fault in 2 kernel log records")


def test_a_full_log_keeps_its_newest_records(log):
    flood = [(90, f"METAX.BF00.D0.MC.ERROR vram try to use ({n} kB) beyond total memory (1 kB)") for n in range(5000)]
    seen = log(*flood, (60, RING))
    assert seen.records == 5002 and len(seen.faults) == kmsg.MOST_TEXTS
    assert [each.status for each in faults(seen, None, CARDS)] == ["warn"]


def test_a_log_not_read_to_its_end_does_not_pass(log):
    assert [each.status for each in faults(log((60, RING), seconds=0), None, CARDS)] == ["unknown"]


def test_without_the_log_it_is_skipped(tmp_path):
    with pytest.raises(Skip, match="not readable"):
        kernel_log(Logged(tmp_path / "absent"), Tables())


def test_the_real_log_ends_without_blocking():
    try:
        os.close(os.open(kmsg.PATH, os.O_RDONLY))
    except OSError as error:
        pytest.skip(f"{kmsg.PATH}: {errno.errorcode[error.errno]}")
    log = kmsg.kernel_records(markers=[";"], seconds=30)
    assert log["whole"] and bool(log["records"]) == bool(log["total"])
    assert all(0 <= time <= system.uptime() + 3600 for _, _, time in log["records"])
