"""What kind of machine and container this is, as far as can be seen from inside."""

import re

from mxpreflight.facts import fact
from mxpreflight.host import Host, system
from mxpreflight.records import NamedTuple

DMI = "/sys/class/dmi/id"
HYPERVISORS = ("KVM", "QEMU", "VMware", "Xen", "VirtualBox", "Virtual Machine", "OpenStack", "Bochs")


class System(NamedTuple):
    hostname: str
    kernel: str
    machine: str
    os: str | None
    maker: str | None
    hypervisor: str | None  # where the firmware names one
    runtime: str | None  # kubernetes, docker, podman or apptainer


@fact
def describe_system(host: Host) -> System:
    identity, env = host.ask(system.identity), host.ask(system.environment)
    release = re.search(r'^PRETTY_NAME="?([^"\n]+)', host.value("/etc/os-release") or "", re.MULTILINE)
    maker = " ".join(filter(None, (host.value(f"{DMI}/sys_vendor"), host.value(f"{DMI}/product_name"))))
    signs = {
        "kubernetes": "KUBERNETES_SERVICE_HOST" in env,
        "apptainer": "APPTAINER_CONTAINER" in env or "SINGULARITY_CONTAINER" in env,
        "podman": host.kind("/run/.containerenv"),
        "docker": host.kind("/.dockerenv"),
    }
    return System(
        hostname=identity["hostname"],
        kernel=identity["kernel"],
        machine=identity["machine"],
        os=release[1] if release else None,
        maker=maker or None,
        hypervisor=next((name for name in HYPERVISORS if name in maker), None),
        runtime=next((name for name, seen in signs.items() if seen), None),
    )
