"""Values outside the range that the engine accepts."""

import operator

from mxpreflight.api import (
    Change,
    Finding,
    Findings,
    Layout,
    Model,
    Rules,
    Skip,
    Unknown,
    check,
    ok,
    say,
    unknown,
)
from mxpreflight.api.provisional import Budget, ModelUse

from .model import FROM_COMMAND
from .values_rows import Row, RowSettings, shown

BOUNDS = {"above": operator.gt, "least": operator.ge, "most": operator.le, "below": operator.lt}
FIXED_CACHE = "kv-cache-memory-bytes"
CPU_CACHE = "VLLM_CPU_KVCACHE_SPACE"
LONGEST_SHOWN = 40

rules = Rules("launch.ranges")
OUT_OF_RANGE = rules.fail(
    "out-of-range",
    {
        "above": "{setting} is {value}, but must be above {bound}",
        "least": "{setting} is {value}, but must be at least {bound}",
        "most": "{setting} is {value}, but must be at most {bound}",
        "below": "{setting} is {value}, but must be below {bound}",
    },
    fix="Correct {setting}, or leave it out for the default",
    changes=[Change("{setting}", None)],
    ground="source",
)
NOT_A_CHOICE = rules.fail(
    "not-a-choice",
    "{setting} is {value!r}, which is none of {choices:list}",
    fix="Set {setting} to one of those, such as {example}",
    changes=[Change("{setting}", "{example}")],
    ground="source",
)


@check("launch.ranges", after=("launch.arguments",), rests_on=("arguments", "packages"))
def ranges(settings: RowSettings) -> Findings:
    """Counts, sizes, speculative settings and log levels are in the range that the engine accepts.

    The parser takes any number; the engine's config classes refuse it later. Relations between two settings are known
    issues.
    """
    rows = [row for row in settings.given("ranges", "ranges") if not row.get("share")]
    problems, examined = [], 0
    for row in rows:
        try:
            if settings.is_read(row) and settings.value(row["setting"]) is not None:
                finding = _not_a_choice(settings, row) if "choices" in row else _out_of_range(settings, row)
                problems += [finding] if finding else []
                examined += 1
        except Skip:  # the parser refuses the value, which is reported there
            continue
        except Unknown as error:
            problems.append(unknown(str(error), subject=shown(row)))
    if not (problems or examined):
        raise Skip(say("the launch gives no setting that has a known range"))
    yield from problems or [ok(say("{count:plural setting} within range", count=examined))]


def _number(settings: RowSettings, setting: str) -> float | None:
    if "." in setting:
        value = settings.value(setting)
        return value if isinstance(value, int | float) and not isinstance(value, bool) else None
    number = settings.flags.number(setting[2:], None)
    return int(number) if number is not None and number.is_integer() else number


def _broken_bound(row: Row, value: float | None) -> str | None:
    if value is None:
        return None
    return next((name for name, within in BOUNDS.items() if name in row and not within(value, row[name])), None)


def _out_of_range(settings: RowSettings, row: Row) -> Finding | None:
    setting, value = shown(row), _number(settings, row["setting"])
    broken = _broken_bound(row, value)
    if broken is None:
        return None
    doubt = settings.doubt(row)
    return OUT_OF_RANGE(subject=setting, case=broken, setting=setting, value=value, bound=row[broken], doubt=doubt)


def _not_a_choice(settings: RowSettings, row: Row) -> Finding | None:
    setting, value, choices = shown(row), str(settings.value(row["setting"])), row["choices"].split()
    if value.upper() in choices:
        return None
    # A part of a value could be a part of a secret, which would no longer be recognised.
    seen = {"setting": setting, "value": value if len(value) <= LONGEST_SHOWN else "..."}
    return NOT_A_CHOICE(subject=setting, choices=choices, example=choices[1], doubt=settings.doubt(row), **seen)


cache_rules = Rules("model.cache")
SHARE = cache_rules.fail(
    "share-out-of-range",
    "{flag} is {share:g}",
    fix="Give {flag} as a share between 0 and 1, such as 0.9",
    changes=[Change("{flag}", "0.9")],
    ground="source",
)
TOO_LONG = cache_rules.fail(
    "request-too-long",
    "one request of {tokens} tokens needs {request:size} of KV cache in each worker, and the cache is fixed at "
    "{fixed:size}",
    fix="Raise --{flag} to {enough} or more, or lower {length_flag}",
    changes=[Change("--{flag}", "{enough}")],
    ground="sum",
)


@check("model.cache", after=("model.heads", "model.length"), rests_on=FROM_COMMAND)
def cache(
    settings: RowSettings, budget: Budget | None, use: ModelUse, model: Model | None, layout: Layout | None
) -> Findings:
    """Where no card's memory is known: the engine's share is a share, and a cache of fixed size holds one request.

    With cards, gpu.memory and model.fit judge both.
    """
    if budget:
        raise Skip(say("gpu.memory and model.fit judge the cache"))
    for row in settings.given("ranges", "ranges"):
        if row.get("share") and _broken_bound(row, share := _number(settings, row["setting"])):
            yield SHARE(subject=shown(row), flag=shown(row), share=share)
    if not settings.flags.has(FIXED_CACHE):
        return
    fixed = settings.flags.integer(FIXED_CACHE, 0)
    if not (fixed and model and layout and use.holds_one_request):
        return
    lengths = model.lengths()
    tokens = use.length or (lengths[0] if lengths else 0)
    request = tokens * _token_bytes(settings, model, layout) // use.kv_ranks
    if request > fixed:
        yield TOO_LONG(
            tokens=tokens,
            request=request,
            fixed=fixed,
            enough=request + request // 10,  # the engine keeps whole blocks, and one of them empty
            flag=FIXED_CACHE,
            length_flag=use.length_flag,
            doubt=say("on a CPU, {variable} replaces that size", variable=CPU_CACHE)
            if CPU_CACHE in settings.invocation.env
            else None,
        )
    elif request > 0:
        yield ok(
            say(
                "{request:size} for one request of {tokens} tokens fit in a cache of {fixed:size}",
                request=request,
                tokens=tokens,
                fixed=fixed,
            )
        )


def _token_bytes(settings: RowSettings, model: Model, layout: Layout) -> int:
    """The least that a token takes in one worker's cache; 0 where the cache may be of a narrower type."""
    if settings.flags.text("kv-cache-dtype", "auto") != "auto" or model.quantization or model.whole("index_topk"):
        return 0
    if settings.flags.has("quantization"):
        return 0
    return 2 * (model.kv_elements(layout.attention_tp) or 0) // layout.pp
