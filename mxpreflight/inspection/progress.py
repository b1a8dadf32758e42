"""Whether a server is working, serving or stuck, and where."""

import os
import re
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from mxpreflight.findings import Finding, ok, skip
from mxpreflight.host.children import describe_exit
from mxpreflight.inspection import rules, stacks
from mxpreflight.inspection.samples import Socket, Watch, Watched
from mxpreflight.launch.layout import Layout
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

Condition = Literal["serving", "working", "stalled", "stuck", "ended", "unknown"]

CERTAIN_SECONDS = 60  # no single step of a healthy server is taken to last this long
PATIENCE_SECONDS = 300  # for the other nodes to start
COMPILERS = r"cc1|cc1plus|nvcc|cicc|ptxas|ninja|mxcc|cucc|clang.*|gcc|g\+\+|c\+\+|ccec|bisheng"
WORK = ("compiling", "downloading", "loading", "importing")


class Expected(NamedTuple):
    """What the launch says that there should be."""

    layout: Layout | None = None
    api_ports: tuple[int, ...] = ()


class Diagnosis(NamedTuple):
    condition: Condition
    findings: Sequence[Finding]
    listens: bool = False  # on its API port, so it has come through its start


def diagnose(watch: Watch, expected: Expected) -> Diagnosis:
    if watch.top is None:
        return Diagnosis("ended", [rules.ENDED(pid=watch.pid)])
    listening = {each["local"][1] for each in watch.sockets("listening")}
    port = next((each for each in expected.api_ports if each in listening), None)
    # In the order of cause and effect: the ranks wait in a collective for one that is stopped.
    problems = (
        [*_dead(watch), *_stopped(watch), *_blocked(watch)]
        or [*_orphaned(watch), *_missing(watch, expected.layout, port)]
        or [*_not_joined(watch, expected.layout, port)]
        or [*_held_up(watch, expected.layout, port)]
    )
    said = problems or [_serving(watch, port) if port else _starting(watch, expected)]
    condition: Condition = "serving" if port or _is_idle(watch) else "working"
    if statuses := {each.status for each in said} - {"pass"}:
        condition = "stuck" if "fail" in statuses else "stalled" if "warn" in statuses else "unknown"
    shown = stacks.grouped({each.label: each.stack for each in watch.members if each.stack})
    return Diagnosis(condition, [said[0]._replace(details=tuple(shown)), *said[1:], *_throttling(watch)], bool(port))


def _labels(members: Sequence[Watched]) -> list[str]:
    return [each.label for each in members]


def _pids(members: Sequence[Watched]) -> str:
    return " ".join(str(each.pid) for each in members)


def _too_short(watch: Watch) -> str | None:
    return None if watch.seconds >= CERTAIN_SECONDS else say("a slow step can take that long")


def _watched(watch: Watch) -> dict[str, float]:
    """The values of a rule that advises a longer look."""
    longer = CERTAIN_SECONDS if _too_short(watch) else 2 * watch.rounded_seconds
    return {"pid": watch.pid, "seconds": watch.rounded_seconds, "longer": longer}


def _dead(watch: Watch) -> Iterator[Finding]:
    for member in watch.members:
        if member.is_dead and member.is_titled:
            status = member.now["exit"]
            yield rules.WORKER_DIED(
                subject=member.now["name"],
                case="known" if status else "",
                remedy="killed" if status == signal.SIGKILL else "",
                process=member.label,
                ending=describe_exit(-os.WTERMSIG(status) if status & 0x7F else os.WEXITSTATUS(status)),
                doubt=None if status or member.is_rank else say("it may have finished its work"),
            )


def _stopped(watch: Watch) -> Iterator[Finding]:
    if stopped := [each for each in watch.members if each.is_stopped]:
        how = "traced" if all(each.now["state"] == "t" for each in stopped) else ""
        vital = any(each.is_titled or each.pid == watch.pid for each in stopped)
        doubt = None if vital else say("it may be a helper that the server can do without")
        yield rules.STOPPED(case=how, remedy=how, processes=_labels(stopped), pids=_pids(stopped), doubt=doubt)


def _blocked(watch: Watch) -> Iterator[Finding]:
    if blocked := [each for each in watch.members if each.blocked_in is not None and not each.advances]:
        functions = sorted({each.blocked_in for each in blocked if each.blocked_in})
        yield rules.IN_KERNEL(
            case="named" if functions else "",
            processes=_labels(blocked),
            functions=functions,
            blocked=f"{blocked[0].pid}/task/{blocked[0].blocked_threads[0]['tid']}",
            seconds=watch.rounded_seconds,
            doubt=_too_short(watch) if any(map(_in_main_thread, blocked)) else say("a driver's own thread may wait so"),
        )


def _in_main_thread(blocked: Watched) -> bool:
    return any(each["tid"] == blocked.pid for each in blocked.blocked_threads)


def _orphaned(watch: Watch) -> Iterator[Finding]:
    """An API server may have a title too, and it listens."""
    top = watch.top
    if top and top.is_titled and (top.is_rank or not watch.sockets("listening")) and not _advancing(watch):
        yield rules.ORPHANED(process=top.label, pids=_pids(watch.members))


def _missing(watch: Watch, layout: Layout | None, port: int | None) -> Iterator[Finding]:
    """With no titled rank at all, the workers may run in the engine's own process, or under other names."""
    ranks = watch.ranks
    if not layout or layout.ray or not 0 < len(ranks) < layout.workers or (not port and _advancing(watch)):
        return
    numbers = {int(number) for each in ranks for number in re.findall(r"_TP(\d+)", each.now["name"])}
    named = layout.tp == layout.workers == layout.cards_in_all and len(numbers) == len(ranks)
    doubt = None if port else say("it may not have been started yet")
    if layout.dp > 1 or not any(re.search(r"\d", each.now["name"]) for each in ranks):
        doubt = doubt or say("some ranks may run in a process of another name")
    yield rules.WORKER_MISSING(
        case="named" if named else "",
        expected=layout.workers,
        found=len(ranks),
        ranks=sorted(set(range(layout.workers)) - numbers),
        doubt=doubt,
    )


def _not_joined(watch: Watch, layout: Layout | None, port: int | None) -> Iterator[Finding]:
    if port:
        return
    joining = [each for each in watch.members if each.stays_in == "joining"]
    youngest = max(each.now["started"] for each in watch.members if each.is_titled or each.pid == watch.pid)
    doubt = None if watch.second.at - youngest > PATIENCE_SECONDS else say("the others may still be starting")
    if layout and layout.rendezvous and layout.nodes > 1 and not layout.ray:
        place = {"host": layout.rendezvous.host, "port": layout.rendezvous.port}
        # Once the ranks have met, they may close these connections. Only a stack shows that they have not met.
        doubt = doubt or (None if joining else say("no stack shows what the ranks wait for"))
        if (joining or not _advancing(watch)) and not _is_idle(watch) and (who := _absent(watch, layout)):
            yield rules.WAITS_FOR_RANK(**who, **place, doubt=doubt)
            return
    if joining and not _advancing(watch):
        yield rules.WAITS_FOR_RANK(case="stack", remedy="stack", processes=_labels(joining), doubt=_too_short(watch))


def _absent(watch: Watch, layout: Layout) -> dict[str, object] | None:
    """Who is not connected at the rendezvous, as the values of the rule."""
    port = layout.rendezvous.port if layout.rendezvous else 0
    connected = watch.sockets("connected")
    if not any(each["local"][1] == port for each in watch.sockets("listening")):
        # An engine may go on to the ports above it. A connection to any other host shows that it got through.
        has_met = any(each["remote"][1] == port or each["remote"][0] != each["local"][0] for each in connected)
        return None if has_met or not layout.node_rank else {"case": "head", "remedy": "head", "rank": layout.node_rank}
    own = [each["local"] for each in connected]
    guests = [each for each in connected if each["local"][1] == port and each["remote"] not in own]
    # Nodes that share this one's address cannot be told apart, so each such connection counts as a node.
    near = [each for each in guests if each["remote"][0] == each["local"][0]]
    arrived = len(near) + len({each["remote"][0] for each in guests if each not in near})
    others = layout.nodes - 1
    if arrived >= others:
        return None
    return (
        {"absent": others - arrived, "others": others} if arrived else {"case": "named", "ranks": range(1, others + 1)}
    )


def _advancing(watch: Watch) -> list[Watched]:
    return [each for each in watch.members if each.advances]


def _is_idle(watch: Watch) -> bool:
    """Every rank waits for a request."""
    return bool(watch.ranks) and all(each.phase == "idle" for each in watch.ranks)


def _takes_steps(watch: Watch) -> bool:
    """Of a serving engine. Health checks keep even a hung server's API process at work, so that one does not count.

    A step may touch no new page, but each message that it sends wakes a thread of ZeroMQ, which reads.
    """
    return any(each.advances or each.grown("reads") > 1 for each in watch.members if each.pid != watch.pid)


def _held_up(watch: Watch, layout: Layout | None, port: int | None) -> Iterator[Finding]:
    if _takes_steps(watch) if port else _advancing(watch):
        return
    doubt = _too_short(watch)
    if not port and (not layout or layout.ray or layout.nodes > 1):
        doubt = doubt or say("a rank on another node may still be at work")
    if port and not any(stacks.is_in_a_step(each.stack) for each in watch.members):
        doubt = doubt or say("no rank is in a step, and idle ranks may wait for each other")
    seen = _watched(watch)
    if inside := [each for each in watch.members if each.stays_in == "collective"]:
        odd = [each for each in watch.ranks if each.stack and each.phase != "collective"]
        how = "odd" if odd else ""
        yield rules.IN_COLLECTIVE(
            case=how, remedy=how, processes=_labels(inside), odd=_labels(odd), doubt=doubt, **seen
        )
    elif waiting := [each for each in watch.members if each.stays_in == "device"]:
        yield rules.ON_DEVICE(processes=_labels(waiting), doubt=doubt, **seen)
    elif still := [each for each in watch.members if each.phase == "step" and each.stack == each.earlier_stack]:
        yield rules.STALLED(case="step", processes=_labels(still), **seen)
    elif port:
        queued = [_queued(look.sockets, port) for look in (watch.first, watch.second)]
        if 0 < queued[0] <= queued[1] and watch.top and not watch.top.advances:
            yield rules.NOT_ACCEPTING(port=port, queued=queued[1], **seen)
    elif tried := [each["remote"] for each in watch.sockets("connecting") if each in watch.first.sockets]:
        yield rules.UNANSWERED(places=sorted({f"{host}:{number}" for host, number in tried}))


def _queued(sockets: Sequence[Socket], port: int) -> int:
    return sum(each["queued"] for each in sockets if each["state"] == "listening" and each["local"][1] == port)


def _serving(watch: Watch, port: int) -> Finding:
    if _advancing(watch) or _takes_steps(watch):
        return ok(say("serving on port {port}, and working", port=port))
    spinning = [each for each in watch.members if each.is_busy and not each.stack]
    if spinning:
        return ok(
            say(
                "listening on port {port}, with {spinning:plural process} spinning. An idle rank does that, and so "
                "does a hung one; py-spy tells them apart ({no_stacks})",
                port=port,
                spinning=len(spinning),
                no_stacks=watch.second.no_stacks or say("it could not read these"),
            )
        )
    return ok(say("idle, and serving on port {port}", port=port))


def _starting(watch: Watch, expected: Expected) -> Finding:
    """Of a server that takes no requests here, or not yet."""
    if advancing := _advancing(watch):
        return ok(
            say(
                "{work}: {processes:list 3} made progress in {seconds} s",
                work=_work(advancing),
                processes=_labels(advancing),
                seconds=watch.rounded_seconds,
            )
        )
    no_stacks = watch.second.no_stacks
    seen = {**_watched(watch), "no_stacks": no_stacks, "remedy": "stacks" if no_stacks else ""}
    if _is_idle(watch) and not expected.api_ports:
        return ok(say("idle: every rank waits for a request"))
    if not expected.api_ports:
        return rules.UNDECIDED(**seen)
    odd, doing = _odd_ranks(watch.ranks)
    if odd:
        return rules.STALLED(case="odd", odd=_labels(odd), doing=doing, **seen)
    if phase := next((stacks.PHASE_WORDS[each.phase] for each in reversed(watch.members) if each.phase in WORK), None):
        return rules.STALLED(case="phase", phase=phase, **seen)
    spinning = [each for each in watch.members if each.is_busy]
    return rules.STALLED(case="spinning" if spinning else "", processes=_labels(spinning), **seen)


def _work(advancing: Sequence[Watched]) -> str:
    if any(re.fullmatch(COMPILERS, each.now["name"]) for each in advancing):
        return say("working, {phase}", phase=stacks.PHASE_WORDS["compiling"])
    if phase := next((stacks.PHASE_WORDS[each.phase] for each in reversed(advancing) if each.phase in WORK), None):
        return say("working, {phase}", phase=phase)
    read = sum(max(each.grown("io"), each.grown("resident")) for each in advancing if each.before)
    return say("working, loading ({read:size} more)", read=read) if read > 1 << 20 else say("working")


def _odd_ranks(ranks: Sequence[Watched]) -> tuple[list[Watched], str]:
    """Those that differ from most, and what most do. Of two, the one that spins is waiting for the other."""

    def doing(rank: Watched) -> str:
        if rank.stack:
            return say("{doing} in {function}", doing=rank.doing, function=rank.stack[0].function)
        return rank.doing

    counts = Counter(map(doing, sorted(ranks, key=lambda each: not each.is_busy)))
    if len(counts) < 2:
        return [], ""
    usual = counts.most_common(1)[0][0]
    return [each for each in ranks if doing(each) != usual], usual


def _throttling(watch: Watch) -> Iterator[Finding]:
    found = []
    for group, now in watch.second.groups.items():
        before = watch.first.groups.get(group, now)
        periods, throttled, times = (now[name] - before[name] for name in ("periods", "throttled", "reclaimed"))
        if throttled > 1 and throttled >= periods / 2:
            found.append(rules.CPU_THROTTLED(group=group, throttled=throttled, periods=periods))
        if times > 0:
            found.append(rules.MEMORY_THROTTLED(group=group, times=times, seconds=watch.rounded_seconds))
    has_quota = any(each["periods"] for each in watch.second.groups.values())
    quiet = ok(say("the CPU quota does not throttle it")) if has_quota else skip(say("no CPU quota is seen"))
    yield from {each.rule: each for each in reversed(found)}.values() or [quiet._replace(check="limits.throttling")]
