"""The findings of `plan` itself, and what `list` says about them."""

from mxpreflight.messages import say
from mxpreflight.verdicts import Rules

CATALOGUE: dict[str, tuple[str, str]] = {
    "plan.engine": (
        say("An engine is installed for which launches can be planned."),
        say("The engine's release decides the flags, so none is planned for an engine that is absent."),
    ),
    "plan.cards": (
        say("Some cards are free."),
        say("A card is free when it is visible, sound, and holds no process and no more memory than an idle one does."),
    ),
    "plan.model": (
        say("The model's length is known, and its KV cache can be counted."),
        say("A plan promises a number of tokens. Where that would be a guess, there is no plan."),
    ),
    "plan.fit": (
        say("The model fits on the free cards, with a cache for the requests that were asked for."),
        say(
            "Otherwise the fix gives what would fit: so many nodes, such a length, so many requests, or the busy cards."
        ),
    ),
    "plan.launch": (
        say("A launch that fits passed the checks."),
        say(
            "Where a check fails for a reason that no command can mend, that check's finding says so and this one "
            "skips."
        ),
    ),
}

engine = Rules("plan.engine")
NO_ENGINE = engine.fail(
    "absent",
    {"": "{python} has no {titles:join  or }", "unread": "no {titles:join  or } was found: {reason}"},
    fix="Run this in the serving container, name the server's interpreter with --python, or use --snapshot",
    ground="measured",
)

cards = Rules("plan.cards")
NO_CARDS = cards.fail(
    "none",
    "there are no cards to plan for: {reason}",
    fix="Run this in a container that has the cards, or give a snapshot of one with --snapshot",
    ground="measured",
)
NONE_FREE = cards.fail(
    "none-free",
    {
        "": "no card is free: {busy:choose card|cards} {busy:list 16} {busy:choose is|are} in use",
        "held": "no card is free: {busy:choose card|cards} {busy:list 16} {busy:choose is|are} held by "
        "{holders:list 16}",
    },
    fix="Stop what holds them, and plan again",
    ground="measured",
)

model = Rules("plan.model")
UNCOUNTED = model.fail(
    "cache-uncounted",
    "mxpreflight cannot count the KV cache of the model type {type!r}, and does not guess",
    fix="Write the launch yourself, and check it with `mxpreflight -- LAUNCH`",
    ground="measured",
)
NO_LENGTH = model.fail(
    "no-length", "config.json does not say how long a request may be", fix="Give --length", ground="measured"
)
TOO_LONG = model.fail(
    "too-long",
    "the model takes {most} tokens at most, and {length} were asked for",
    fix="Give `--length {most}` or less",
    ground="measured",
)

fit = Rules("plan.fit")
_CARDS = "{cards:plural free card} of {total:size}"
_DEMAND = "{weights:size} of weights and a cache for {requests:plural request} of {length} tokens do not fit on "
NOTHING_FITS = fit.fail(
    "nothing-fits",
    {"": _DEMAND + _CARDS, "nodes": _DEMAND + "{nodes} nodes, each with " + _CARDS},
    fix={"": "{ways:join . }", "none": "Serve a smaller or a quantized model, or use larger cards"},
    ground="sum",
)
# The ways to a plan, which that fix lists.
MORE_NODES = say("It fits on {nodes} such nodes: plan with `--nodes {nodes}`")
SHORTER = say("It fits here with `--length {length}`")
FEWER_REQUESTS = say("It fits here with `--requests {requests}`")
BUSY_CARDS = say("It fits here once {busy:choose card|cards} {busy:list 16} {busy:choose is|are} free")

launch = Rules("plan.launch")
NO_NETWORK = launch.fail(
    "no-network",
    "the model needs several nodes, but no interface here has an address that another node could reach",
    fix="Give the container a network",
    flags=("--network=host",),
    ground="measured",
)
NONE_PASSED = launch.fail(
    "none-passed",
    "no launch that fits came through the checks; the findings are those of {sizes}",
    fix="Mend the other findings, or leave one out with --ignore, and plan again",
    ground="measured",
)
NOT_FINISHED = launch.fail(
    "not-finished",
    "no plan could be checked: {reason}",
    fix="Mend what did not answer, or raise --timeout",
    ground="measured",
)
