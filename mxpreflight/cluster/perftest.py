"""One measurement with perftest's ib_write_bw: the two ends' commands, and what they printed."""

import ipaddress
import re
import shlex

from mxpreflight.cluster.node import Node, NodePort
from mxpreflight.cluster.remote import Job, JobEnd
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

PROGRAM = "ib_write_bw"
WRITE_SECONDS = 2
DIAL_ATTEMPTS = 20  # a second apart, as the two ends start together
PAIR_SECONDS = 60
GID_VARIABLES = ("MCCL_IB_GID_INDEX", "NCCL_IB_GID_INDEX", "MC_GID_INDEX")
NOT_LISTENING = "Couldn't connect to"  # verbatim


class End(NamedTuple):
    node: Node
    port: NodePort

    def __str__(self) -> str:
        return f"{self.node.name} {self.port.name}"

    @property
    def gid_index(self) -> int | None:
        """The one that the launch will use."""
        named = ((self.node.variables or {}).get(name, "").strip() for name in GID_VARIABLES)
        return next((int(text) for text in named if re.fullmatch("[0-9]{1,4}", text)), self.port.gid_index)


class Measurement(NamedTuple):
    rate: float | None  # bit/s; None where nothing was measured
    met: bool  # the two ends found each other, so what went wrong afterwards went wrong on the link
    error: str = ""


def presence(node: Node) -> Job:
    return Job(node.name, ("sh", "-c", f"command -v {PROGRAM} || exit 1"), PAIR_SECONDS)


def jobs(sender: End, receiver: End, tcp_port: int) -> tuple[Job, Job]:
    dial = f"{_command(sender, tcp_port)} {shlex.quote(_address(receiver, sender.node))}"
    # The trap keeps the shell there, and with it the time limit, until a sender that will not stop is killed.
    send = (
        f"trap : TERM; exec 3>&1; for attempt in $(seq {DIAL_ATTEMPTS}); do "
        f'errors=$({dial} 2>&1 >&3) && exit; case $errors in *"{NOT_LISTENING}"*) sleep 1;; *) break;; esac; done; '
        'echo "$errors" >&2; exit 1'  # verbatim
    )
    return (
        Job(sender.node.name, ("sh", "-c", send), PAIR_SECONDS),
        Job(receiver.node.name, ("sh", "-c", f"exec {_command(receiver, tcp_port)}"), PAIR_SECONDS),  # verbatim
    )


def _command(end: End, tcp_port: int) -> str:
    words = [PROGRAM, "-d", end.port.device, "-i", end.port.number, "-p", tcp_port, "-D", WRITE_SECONDS]
    words += ["-F", "--report_gbits"]
    if end.port.link_layer == "Ethernet" and end.gid_index is not None:
        words += ["-x", end.gid_index]
    return f"$(command -v stdbuf >/dev/null && echo stdbuf -oL) {shlex.join(map(str, words))}"  # verbatim


def _address(receiver: End, sender: Node) -> str:
    """Where the ends meet over TCP. Off the port under test if possible, or a dead link would look like a firewall."""
    ours, theirs = _ipv4(sender), _ipv4(receiver.node)
    rdma = {port.interface for port in receiver.node.ports}
    # An address that both have, such as Docker's bridge, would lead the sender to itself.
    candidates = [address for address in theirs if address not in ours]

    def distance(address: str) -> tuple[bool, bool, int]:
        interface = receiver.node.addresses[address]
        nearness = min(((theirs[address] ^ own).bit_length() for own in ours.values()), default=32)
        return nearness > 16, interface in rdma, nearness

    return min(candidates, key=distance, default=receiver.node.name.rpartition("@")[2].partition("/")[0])


def _ipv4(node: Node) -> dict[str, int]:
    found = {}
    for address in node.addresses:
        try:
            found[address] = int(ipaddress.IPv4Address(address))
        except ValueError:
            continue
    return found


def measurement(sent: JobEnd, received: JobEnd) -> Measurement:
    # bytes, iterations, peak, average, message rate
    row = re.search(r"^\s*\d+\s+\d+\s+[\d.]+\s+(\d+\.\d+)\s+[\d.]+\s*$", sent.out, re.MULTILINE)
    if row and float(row[1]):
        return Measurement(float(row[1]) * 1e9, True)
    if row:
        return Measurement(None, True, say("no write completed in {seconds} s", seconds=WRITE_SECONDS))
    if sent.timed_out or sent.killed:  # which a busy node can cause too
        return Measurement(None, False, say("it did not finish in {seconds} s", seconds=PAIR_SECONDS))
    met = "local address" in sent.out and not (sent.unreachable or received.unreachable)
    # A receiver that gave up is why the sender could not connect.
    errors = (received.err, sent.err) if NOT_LISTENING in sent.err and received.code == 1 else (sent.err, received.err)
    lines = [line.strip() for text in errors for line in text.splitlines() if line.strip(" -")]
    return Measurement(None, met, lines[0][:200] if lines else say("it printed no result"))
