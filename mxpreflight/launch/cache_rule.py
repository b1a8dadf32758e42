"""How an engine lays out its KV cache, and what else it takes from a card."""

from collections.abc import Mapping

from mxpreflight.records import NamedTuple


class Estimate(NamedTuple):
    least: int
    likely: int
    most: int

    @classmethod
    def exactly(cls, value: int) -> "Estimate":
        return cls(value, value, value)

    @property
    def exact(self) -> bool:
        return self.least == self.most


class Blocks(NamedTuple):
    """One pool of equal blocks, from which each group of layers takes what a request needs."""

    frees_windows: bool = True  # otherwise a layer with a window keeps every token
    batches: int = 1  # in flight at once, in one pipeline stage; a window also holds their tokens
    states: int = 1  # that a request holds in each layer
    checkpointed: tuple[str, ...] = ()  # the forms of state of which it holds one more during a prefill
    evens_below: float = 1.5  # kinds of layer whose counts are closer than this ratio are padded to one count
    fixed: int | None = None  # the number of blocks, where the launch sets it


class Pools(NamedTuple):
    """A pool for the full layers, one for the windows and one for the states, in fixed proportions."""

    window_shares: Mapping[str, float] = {}  # by family, a window's tokens for each of a full layer's; otherwise 1
    state_ratio: float = 0  # the states' bytes for each byte of the rest
    state_slots: int | None = None  # in place of that ratio
    states: int = 1  # slots that a request holds
    most_tokens: int | None = None


class Profile(NamedTuple):
    """The trial run whose peak an engine takes out of its share."""

    requests: int
    graphs: bool  # their memory comes out of the share too
    towers: bool = True  # it also runs those for pictures and sound
    unseen: int = 0  # bytes that the driver keeps of an idle card, and that the runtime leaves out of its total


class CacheRule(NamedTuple):
    scheme: Blocks | Pools = Blocks()
    element: int | None = 2  # bytes; None for a type whose size is not known
    type_named: bool = False  # otherwise the checkpoint may name a narrower type
    block: int = 16  # tokens
    batch: int = 2048  # tokens in one step
    context_ranks: int = 1  # that one request's tokens are spread over
    state_element: int | None = None  # bytes, where the engine does not leave it to the model
    drafted: int = 0  # tokens that are drafted in one step
    own_draft: bool = False  # by the model's own draft layers
    profile: Profile | None = None  # None: working memory is outside the share
    kept_back: int = 0  # bytes by which the engine's default share is likely to be below MemoryRule.fraction
    unread: str | None = None  # why only the type is known, so that the rest holds stand-ins
