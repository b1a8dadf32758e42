"""The hosts that a launch names."""

from mxpreflight.api import Findings, Rules, Skip, check, ok, say, unknown
from mxpreflight.api.provisional import LocalServices

UNRESOLVED = Rules("network.names").warn(
    "unresolved",
    "{setting} names {host} for {service}, and that name does not resolve here",
    fix="Correct it or give the address; a Kubernetes Service of another namespace is NAME.NAMESPACE.svc",
)


@check("network.names")
def names(found: LocalServices) -> Findings:
    """The names of the caches' servers, the trace collector and other endpoints resolve.

    It only warns, since a name may appear once its service has started. Each look-up has 2 s, and they run together.
    No host is contacted but the name server.
    """
    if not found.named:
        raise Skip(say("the launch names no other host by name"))
    for each in found.named:
        service = each.service
        if each.unanswered:
            yield unknown(each.unanswered, subject=service.host)
        elif each.addresses:
            yield ok(
                say("{host} resolves to {addresses:list 2}", host=service.host, addresses=each.addresses),
                subject=service.host,
            )
        else:
            yield UNRESOLVED(subject=service.host, setting=service.setting, host=service.host, service=service.name)
