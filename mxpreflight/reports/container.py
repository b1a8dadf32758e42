"""Container settings as fixes, in the words of Docker, Compose or Kubernetes."""

import re
from collections.abc import Iterable, Mapping

from mxpreflight.findings import Finding
from mxpreflight.messages import say
from mxpreflight.text import parse_size

_POD_SETTINGS = {
    "--ulimit memlock": say("add IPC_LOCK to securityContext.capabilities.add (it takes effect only for root)"),
    "--cap-add": say("add {value} to securityContext.capabilities.add"),
    "--ulimit nofile": say('put `ulimit -n "$(ulimit -Hn)";` before the launch, or raise the runtime\'s LimitNOFILE'),
    "--shm-size": say("mount an emptyDir with `medium: Memory` and `sizeLimit: {value}` at /dev/shm"),
    "--memory": say("set resources.limits.memory to {value}"),
    "--pids-limit": say("raise the kubelet's podPidsLimit"),
    "--group-add": say("add {value} to securityContext.supplementalGroups"),
    "--network": say("set `hostNetwork: true`, or attach a macvlan or SR-IOV interface"),
    "--gpus": say("request nvidia.com/gpu under resources.limits"),
    "--device=/dev/nvidia": say("request nvidia.com/gpu under resources.limits"),
    "--device=/dev/infiniband": say("request your RDMA device plugin's resource under resources.limits"),
    "--device=/dev/mxcd": say("request metax-tech.com/gpu under resources.limits"),
    "--device=/dev/dri": say("request metax-tech.com/gpu under resources.limits"),
    "--device": say("request the accelerator from its device plugin under resources.limits"),
    "-v": say("mount {value} as a hostPath volume"),
    "-e": say("set {value} under env"),
}
_COMPOSE_SETTINGS = {
    "--ulimit memlock": say("set `ulimits: {{memlock: {value}}}`"),
    "--ulimit nofile": say("set `ulimits: {{nofile: 65536}}`"),
    "--cap-add": say("add {value} to `cap_add`"),
    "--shm-size": say("set `shm_size: {value}`"),
    "--memory": say(
        "set `mem_limit: {value}`, or deploy.resources.limits.memory where it has that, and no lower `memswap_limit`"
    ),
    "--pids-limit": say("set `pids_limit: {value}`"),
    "--group-add": say("add {value} to `group_add`"),
    "--network": say("set `network_mode: {value}`"),
    "--gpus": say("set `gpus: all`"),
    "--device": say("add {value} to `devices`"),
    "-p": say("add {value} to `ports`"),
    "-v": say("add {value} to `volumes`"),
    "-e": say("add {value} to `environment`"),
}
_SIZED = ("--shm-size", "--memory")


def _setting(flag: str, settings: Mapping[str, str]) -> tuple[str, str, str]:
    """The start of the flag by which it is known, its words and its value."""
    start = next((start for start in settings if flag.startswith(start)), "")
    words = settings.get(start) or say("set what `docker run {value}` sets")
    return start, words, flag.removeprefix(start).lstrip("= ")


def _in_pod_words(flag: str) -> str:
    start, words, value = _setting(flag, _POD_SETTINGS)
    if start in _SIZED:
        value = value.replace("g", "Gi")
    return say(words, value=value.partition(":")[0] if start == "-v" else value)


def _in_compose_words(flag: str) -> str:
    _, words, value = _setting(flag, _COMPOSE_SETTINGS)
    return say(words, value=value)


def _with_step(finding: Finding, step: str) -> Finding:
    return finding._replace(fix=say("{first}. {second}", first=finding.fix, second=step) if finding.fix else step)


def in_terms_of(form: str, finding: Finding) -> Finding:
    """A finding about a service or a pod, whose file has no place for `docker run` flags."""
    if form == "run" or not finding.flags:
        return finding
    if form == "pod":
        return with_fix(finding, in_pod=True)._replace(flags=())
    settings = dict.fromkeys(map(_in_compose_words, finding.flags))
    return _with_step(finding, say("In the service, {settings:join ; }", settings=settings))._replace(flags=())


def with_fix(finding: Finding, in_pod: bool) -> Finding:
    """Word a finding's container flags as its fix. Every warning and failure leaves here with one."""
    if finding.flags and in_pod:
        settings = dict.fromkeys(map(_in_pod_words, finding.flags))
        return _with_step(finding, say("In the pod, {settings:join ; }", settings=settings))
    if not all(flag in (finding.fix or "") for flag in finding.flags):
        return _with_step(finding, say("Start the container with `{flags}`", flags=" ".join(finding.flags)))
    if not finding.fix and finding.status in ("warn", "fail"):
        return _with_step(finding, say("See `mxpreflight list {check}`", check=finding.check))
    return finding._replace(fix=finding.fix or None)


def gathered_flags(findings: Iterable[Finding]) -> list[str]:
    """The flags that all problems call for, each once. Of two sizes for one setting, the larger."""
    flags = dict.fromkeys(flag for finding in findings if finding.status != "pass" for flag in finding.flags)
    for setting in _SIZED:
        sizes = [flag for flag in flags if re.fullmatch(rf"{setting}=[0-9]{{1,12}}[kmgt]?", flag)]
        for smaller in sorted(sizes, key=lambda flag: parse_size(flag.partition("=")[2]))[:-1]:
            del flags[smaller]
    return list(flags)
