"""The routers and proxies in front of the servers, and the servers that are not examined."""

from collections.abc import Iterator

from mxpreflight.api import Company, Finding, Findings, Rules, Skip, check, listed, ok, say, unknown
from mxpreflight.api.provisional import is_loopback

USUAL_BOOTSTRAP = 8998
_MOVE = "Choose another port with the router's {setting}"
_SENDS = "{router} sends requests to {place}"

rules = Rules("network.router")
CLASH = rules.fail(
    "clash", "{router} needs port {port}, and so does {server}, for {purpose}", fix=_MOVE, ground="measured"
)
TAKEN = rules.fail(
    "taken", "{router} needs port {port}, but another process listens there", fix=_MOVE, ground="measured"
)
NOBODY = rules.fail(
    "no-server",
    {
        "": _SENDS + ", where nothing listens and the command starts no server",
        "unused": _SENDS + ", where no server will listen, and sends none to {unused:list 4}",
    },
    fix={"": "Start that server, or correct {setting}", "port": "Give {setting} the server's own port: {ports:list}"},
    ground="measured",
)
OTHER_ADDRESS = rules.fail(
    "other-address",
    _SENDS + ", but {server} listens on {host} alone",
    fix="Start that server with `--host 0.0.0.0`, or give {host_setting} the address {host}",
    ground="measured",
)
SWAPPED = rules.fail(
    "swapped",
    "{router} takes {servers:list 4} for {given:list}, but {servers:choose it runs|they run} as {actual:list}",
    fix="Name the prefill servers under the router's flag for prefill, and the decode servers under that for decode",
    ground="measured",
)
BOOTSTRAP = rules.fail(
    "bootstrap",
    {
        "": "{router} names {given} as the bootstrap port of {server}, which listens on {port}",
        "unnamed": "{router} names no bootstrap port for {server}, which listens on {port}, so decode will try {given}",
    },
    fix="Write `--prefill http://{place} {port}`",
    ground="source",
)
LOOPBACK = rules.fail(
    "loopback",
    "{router} has its decode server at {place}, on another machine, but {server} offers its cache at {host}",
    fix="Set {setting} to this machine's address on {server}",
    ground="source",
)


@check("network.router")
def router(company: Company) -> Findings:
    """Each router or proxy of the command can listen, and its local targets are the command's servers in their roles.

    It knows the routers of SGLang and vLLM, Dynamo's front end, and the example proxies of vLLM, vllm-ascend and
    LMCache. A target on another machine is not contacted.
    """
    if not company.routings:
        raise Skip(say("the command starts no router"))
    for routing in company.routings:
        rules_in_turn = (_ports, _unserved, _other_address, _swapped, _bootstrap, _loopback)
        found = [finding for rule in rules_in_turn for finding in rule(company, routing)]
        yield from found or [_seen(routing)]


def _seen(routing: Company.Routing) -> Finding:
    name, local = routing.router.name, [route for route in routing.routes if route.local]
    ports = [bind.port for bind in routing.router.binds if bind.api]
    if not ports or routing.sockets is None:
        return unknown(say("whether {name} can listen on its port is not known", name=name), subject=name)
    said = say("{router} can listen on port {port}", router=name, port=ports[0])
    if routing.routes:
        said = say(
            "{listening}, and {local:count} of its {routes:plural known target} {local:choose is|are} here",
            listening=said,
            local=local,
            routes=routing.routes,
        )
    return ok(said, subject=name)


def _ports(company: Company, routing: Company.Routing) -> Iterator[Finding]:
    name = routing.router.name
    served = [server for route in routing.routes for server in route.servers]
    for bind in routing.router.binds:
        values = {"subject": str(bind.port), "router": name, "port": bind.port, "setting": bind.setting}
        rivals = [
            (server, other)
            for server in company.servers
            for other in server.binds
            if other.port == bind.port and Company.overlap(bind.host, other.host)
        ]
        for server, other in rivals[:1]:
            # A router is of use only while its targets run.
            beside = any(each == server or each.runs_beside(server) for each in served)
            doubt = bind.doubt or other.doubt or server.setting_doubt(other.setting)
            doubt = doubt or (None if beside else say("they may not run at the same time"))
            yield CLASH(server=server.name, purpose=other.purpose, doubt=doubt, **values)
        clash = next((each.clash for each in routing.sockets or () if each.bind == bind), None)
        if clash and not rivals:
            doubt = bind.doubt or routing.router.doubts.get("processes")
            if not clash.certain:
                doubt = doubt or say("the other socket may be for IPv6 alone")
            yield TAKEN(doubt=doubt, **values)


def _about(routing: Company.Routing, route: Company.Route) -> dict[str, str]:
    place = route.target.place
    return {"subject": place, "router": routing.router.name, "place": place, "setting": route.target.setting}


def _unserved(company: Company, routing: Company.Routing) -> Iterator[Finding]:
    """It is certain only where a server of the command is left out, which makes it a slip in the number."""
    targeted = {server.name for each in company.routings for route in each.routes for server in route.servers}
    ports = {server.name: [bind.port for bind in server.binds if bind.api] for server in company.servers}
    unused = [server for server in company.servers if ports[server.name] and server.name not in targeted]
    unseen = any(not ports[each.name] or each.setting_doubt() or each.invocation.notes for each in company.servers)
    all_seen = routing.router.complete and not unseen and not company.unexamined
    for route in routing.routes:
        if route.local and not route.servers and not route.heard:
            meant = [each.name for each in unused if _role(company, each) in ("", route.target.role)]
            yield NOBODY(
                case="unused" if meant else "",
                remedy="port" if meant else "",
                doubt=None if meant and all_seen and route.heard is False else say("another command may start it"),
                unused=meant,
                ports=[ports[name][0] for name in meant],
                **_about(routing, route),
            )


def _role(company: Company, server: Company.Member) -> str:
    handover = company.handover(server)
    return handover.role if handover else ""


def _other_address(company: Company, routing: Company.Routing) -> Iterator[Finding]:
    for route in routing.routes:
        if (bind := route.bound_elsewhere) and not route.heard:
            server = route.servers[0]
            doubt = bind.doubt or server.setting_doubt()
            values = _about(routing, route) | {"host_setting": route.target.host_setting}
            yield OTHER_ADDRESS(server=server.name, host=bind.host, doubt=doubt, **values)


def _swapped(company: Company, routing: Company.Routing) -> Iterator[Finding]:
    wrong = [
        route
        for route in routing.routes
        if route.target.role and route.servers
        if all(_role(company, server) not in ("", route.target.role) for server in route.servers)
    ]
    if wrong:
        servers = [route.servers[0] for route in wrong]
        yield SWAPPED(
            subject=routing.router.name,
            doubt=next(filter(None, (server.setting_doubt() for server in servers)), None),
            router=routing.router.name,
            servers=[server.name for server in servers],
            given=[route.target.role for route in wrong],
            actual=[_role(company, server) for server in servers],
        )


def _in_role(company: Company, routing: Company.Routing, role: str) -> Iterator[tuple[Company.Route, Company.Member]]:
    for route in routing.routes:
        if route.target.role == role and len(route.servers) == 1 and _role(company, route.servers[0]) in ("", role):
            yield route, route.servers[0]


def _bootstrap(company: Company, routing: Company.Routing) -> Iterator[Finding]:
    """Where a request names no port, the decode server tries the one in its own flag."""
    decoders = [company.handover(server) for _, server in _in_role(company, routing, "decode")]
    tried = {handover.bootstrap for handover in decoders if handover} or {USUAL_BOOTSTRAP}
    for route, server in _in_role(company, routing, "prefill"):
        handover, given = company.handover(server), route.target.bootstrap
        if not (handover and handover.bootstrap and route.target.bootstrap_known):
            continue
        values = _about(routing, route) | {"server": server.name, "port": str(handover.bootstrap)}
        doubt = server.setting_doubt()
        if not any(bind.port == handover.bootstrap and not bind.doubt for bind in server.binds):
            doubt = doubt or say("the server may listen elsewhere")
        if given and given != handover.bootstrap:
            yield BOOTSTRAP(given=given, doubt=doubt, **values)
        elif not given and not tried & {handover.bootstrap, None}:
            if not decoders or handover.bootstrap == USUAL_BOOTSTRAP or not routing.router.complete:
                doubt = doubt or say("the router or the decode server may supply that port")
            yield BOOTSTRAP(case="unnamed", given=listed(tried), doubt=doubt, **values)


def _loopback(company: Company, routing: Company.Routing) -> Iterator[Finding]:
    remote = next((each for each in routing.routes if each.target.role == "decode" and each.local is False), None)
    for route, server in _in_role(company, routing, "prefill"):
        handover = company.handover(server)
        address = handover.address if handover else None
        if remote and address and not route.bound_elsewhere and _is_own(str(address.value)):
            values = _about(routing, remote) | {"subject": server.name, "setting": address.setting}
            doubt = address.doubt or server.setting_doubt(address.setting)
            yield LOOPBACK(server=server.name, host=address.value, doubt=doubt, **values)


def _is_own(host: str) -> bool:
    return host == "localhost" or is_loopback(host)


@check("launch.others")
def others(company: Company) -> Findings:
    """The command starts no known server of another kind, such as LMDeploy, TensorRT-LLM, MindIE or Ollama.

    Such a server is named, and its cards, ports and memory are not counted.
    """
    if not company.unexamined:
        raise Skip(say("the command starts no server of another kind"))
    for title in company.unexamined:
        yield unknown(
            say("the command starts {title}, whose launch mxpreflight does not examine", title=title), subject=title
        )
