"""The command or the file that describes another container."""

from mxpreflight.api import Containers, Findings, Rules, check, ok, say

rules = Rules("launch.container")
FORMS = {
    "size": "Write a size such as 16g or 512m",
    "quantity": "Write a quantity such as 8, 512Mi or 64Gi",
    "number": "Write a whole number, or -1 for no limit",
    "ulimit": "Write NAME=SOFT[:HARD] in numbers, with -1 for no limit, as in memlock=-1",
    "port": "Write [ADDRESS:]HOST_PORT:CONTAINER_PORT, with ports up to 65535",
    "device": "Write the node's path, or HOST_PATH:CONTAINER_PATH[:rwm]",
    "volume": "Write HOST_PATH:CONTAINER_PATH[:ro], with both paths starting at /",
    "mount": "Write type=bind,source=HOST_PATH,target=CONTAINER_PATH",
    "gpus": "Write `--gpus all`, `--gpus 2` or `--gpus '\"device=0,1\"'`, with both kinds of quotes",
    "absolute": "Write a path that starts at /",
}
SHAPES = {
    "map": ("a map of names and values", "Indent its entries as `name: value`, with no dashes"),
    "list": ("a list", "Put each item on a line of its own, after a dash"),
    "text": ("a single value", "Put it in quotes if it holds `: `, `{{` or `[`"),
    "quoted": ("a text, and YAML reads this as a number or a truth", "Put it in quotes"),
    "limit": ("a number, or both `soft` and `hard`", "Give both, or one number"),
}


def _refusal(name: str, message: str | dict[str, str], fix: str | dict[str, str]) -> None:
    rules.fail(name, message, fix=fix, ground="measured")


_refusal("no-file", "{tool} cannot read {path}: {error}", "Correct the path")
_refusal("no-compose-file", "there is no compose.yaml in {folder} or above it", "Name the file with `-f FILE`")
_refusal("not-utf8", "the file is not UTF-8, which {tool} needs", "Save it as UTF-8")
_refusal(
    "not-yaml",
    "the file is not valid YAML here",
    {
        "": "Check the indentation, the quotes and the space after each colon on that line and the one before",
        "tab": "Indent with spaces, since YAML allows no tab there",
        "fence": "Remove the ``` lines that came with it from a Markdown page",
        "odd-colon": "Type the colon and the space after it again: one of them is not the ASCII character",
        "template": "Render the template first, as with `helm template`, or put the value in quotes",
        "alias": "Define the anchor before its alias, or put a value that starts with `*` in quotes",
    },
)
_refusal("repeated-key", "`{key}` stands twice in one map", "Join the two, or take one out")
_refusal("unknown-key", "{tool} knows no key `{key}` here", "Write `{meant}`")
_refusal(
    "shape",
    {case: "`{key}` must be " + wanted for case, (wanted, _) in SHAPES.items()}
    | {"top": "the document must be a map of names and values"},
    {case: fix for case, (_, fix) in SHAPES.items()},
)
_refusal("value", "{tool} does not take `{text}` for {setting}", FORMS)
_refusal("no-value", "{option} is given no value", "Give it one, or take it out")
_refusal(
    "unknown-option",
    "`{tool} run` has no option {option}",
    {"": "Put the server's own flags after the image, or take it out", "meant": "Write {meant}"},
)
_refusal("conflict", "{tool} does not take {first} together with {second}", "Take one of them out")
_refusal(
    "no-image",
    {"": "`{tool} run` is given no image", "service": "the service {name} has neither `image` nor `build`"},
    {"": "Name the image after the options; a line before it may lack its backslash", "service": "Name its image"},
)
_refusal(
    "image",
    "{tool} takes `{image}` for the image, and that is no image's name",
    {
        "": "Check the option before it, and write the image's name in lower case",
        "continuation": "Remove the space after a backslash at the end of a line",
    },
)
_refusal(
    "variable-name",
    "a variable's name is empty, or holds a character that {tool} does not allow",
    {"": "Write NAME=value", "literal": "Write NAME=value, with no `export` and no space in or after the name"},
)
_refusal("open-quote", "a quote is not closed", "Close it")
_refusal("interpolation", "`${{` starts nothing that Compose can fill in", "Write `$$` for a `$` that is the shell's")
_refusal("variable-demanded", "{name} has no value, and the file demands one", "Export {name}, or set it in .env")
_refusal(
    "undefined",
    {"service": "there is no service {name}", "volume": "the volume {name} is mounted, but not declared"},
    {"": "Correct the name", "volume": "Declare it under `volumes`, or correct the name"},
)
_refusal("no-services", "the project has no service to start", "Check the file, or choose a profile with --profile")
_refusal("no-objects", "kubectl is given no object", "Check the file, or the program that writes it")
_refusal(
    "one-word",
    "the whole command of {name} is one word, which names no program; it begins with `{start}`",
    "Make each word an item of the list, or put `bash -c` before it. After --entrypoint, only the program stands",
)
_refusal("no-kind", "the document has no `{key}`, so it is no Kubernetes object", "Add it, or leave this file out")
_refusal(
    "request-without-limit",
    "{name} is under `requests`, and `limits` does not have the same amount",
    "Put it under resources.limits alone",
)
_refusal("no-device", "this host has no {path} to give to the container", "Take it out, or load its driver first")
_refusal("no-source", "this host has no {path} to mount", "Correct the path, or create it first")
rules.unknown(
    "not-followed",
    {
        "": "not all of the containers were examined: {reason}",
        "kind": "mxpreflight does not know how a {kind} makes its pods, so they were not examined",
        "option": "the containers were not examined, because mxpreflight does not know the option {option}",
    },
)
rules.unknown("not-entered", "--deep did not check the container from inside: {reason}")


@check("launch.container")
def description(found: Containers) -> Findings:
    """The `docker run` line, Compose file or Kubernetes manifest was read, and its tool would take it.

    The containers that serve or have cards are then judged in place of this one.
    """
    for trouble in found.troubles:
        finding = rules.finding(trouble)
        if place := trouble.values.get("place"):
            finding = finding._replace(message=say("{place}: {text}", place=place, text=finding.message))
        yield finding
    if found.serving:
        seen = say(
            "{names:plural container} described; {serving:list 4} will serve", names=found.names, serving=found.serving
        )
        yield ok(seen, subject="containers")
    elif found.names:
        seen = say("{names:plural container} described; none is seen to start a server", names=found.names)
        yield ok(seen, subject="containers")


ports = Rules("network.published")
ports.fail(
    "twice",
    "{first} and {second} both need this host's port {port}",
    fix="Give {second} another port of the host",
    ground="measured",
)
ports.fail(
    "taken",
    {
        "": "{name} publishes port {port}, but {owners:list 3} listens there",
        "unseen": "{name} publishes port {port}, but a process that this user cannot see listens there",
    },
    fix="Stop that process, or publish another port of the host",
    ground="measured",
)


@check("network.published")
def host_ports(found: Containers) -> Findings:
    """The ports that the containers take on this host are free, and no two take the same one."""
    troubles = list(found.port_troubles())
    yield from ports.findings(troubles)
    if free := [port for port in found.host_ports if all(each.subject != str(port) for each in troubles)]:
        yield ok(say("this host can publish {ports:choose port|ports} {ports:list}", ports=free))


cards = Rules("gpu.containers")
cards.warn(
    "shared",
    "{first} and {second} share {cards:choose card|cards} {cards:list}, and want {share:.0%} of the memory in all",
    fix="Give each container cards of its own, or lower their shares of the memory until they add up to less than 1",
)


@check("gpu.containers")
def shared_cards(found: Containers) -> Findings:
    """Containers that run at once do not want more of one card than it has."""
    yield from cards.findings(found.card_troubles())
