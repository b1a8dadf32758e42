"""A model's KV cache on one card: what a request takes, and what an amount of memory holds."""

import bisect
import math
from collections import Counter

from mxpreflight.launch.cache_rule import Blocks, CacheRule, Estimate, Pools
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.families import MOST_LAYERS
from mxpreflight.launch.model.layers import Layers, Store, layers
from mxpreflight.records import NamedTuple

LONGEST = 1 << 31
LATENT_STEP = 128  # beside states, a block of latent attention is a multiple of this
SCRATCH_PAGE = 128  # among pools, a compressor keeps one window of its input for this many tokens
PACKING_LOSS = 1.25  # what we allow for, since platforms pack pages of unlike sizes in ways of their own


class Held(NamedTuple):
    tokens: int
    requests: float  # of the length that was asked about


class _Paging(NamedTuple):
    block_bytes: int
    per_request: int  # blocks


class Cache(NamedTuple):
    layers: Layers
    stores: Counter[Store]  # with those of the draft layers
    rule: CacheRule
    element: int  # bytes
    pp: int
    latent: bool

    @property
    def token(self) -> int:
        """A lower bound on the bytes that each further token takes. 0 where every layer has a window or a state."""
        return self.layers.elements * self.element // self.pp // self.rule.context_ranks

    @property
    def slack(self) -> float:
        """By what factor a request may take more than is counted here."""
        return PACKING_LOSS if self.layers.family.get("packed") else 1

    def request(self, tokens: int) -> Estimate:
        """The bytes that hold one request. `least` is a lower bound, in any engine and release."""
        kept = sum(
            count * store.elements * min(tokens, store.window)
            for store, count in self.layers.stores.items()
            if store.window and not store.chunked
        )
        least = tokens * self.token + kept * self.element // self.pp // self.rule.context_ranks
        scheme = self.rule.scheme
        if isinstance(scheme, Pools):
            likely = self._pooled_request(scheme, tokens)
        else:
            paging = self._paging(scheme, tokens)
            likely = paging.block_bytes * (paging.per_request + 1)  # one block stays empty
        likely = max(least, likely)
        return Estimate(least, likely, math.ceil(likely * self.slack))

    def holds(self, room: int, length: int) -> Held:
        """What that many bytes hold when each request is `length` tokens long, as the engine itself counts it."""
        scheme = self.rule.scheme
        if isinstance(scheme, Pools):
            return self._pooled(scheme, max(0, room), length)
        paging = self._paging(scheme, length)
        blocks = scheme.fixed or max(0, room) // paging.block_bytes
        return Held(blocks * length // paging.per_request, blocks / paging.per_request)

    def longest(self, room: int) -> int:
        """The longest request that is sure to fit in that many bytes."""
        return bisect.bisect_right(range(1, LONGEST), room, key=lambda tokens: self.request(tokens).most)

    def _entry(self, store: Store) -> float:
        """The bytes of one token in one layer."""
        narrow = store.in_8_bits if self.element == 1 else None
        return ((narrow or store.elements * self.element) + store.fixed) / store.tokens

    def _state(self, store: Store) -> int:
        element = self.rule.state_element or (4 if self.layers.state_type == "float32" else 2)
        return 2 * store.history * (store.steps + self.rule.drafted) + element * store.matrix

    def _here(self, count: int) -> int:
        """Of that many layers, those in the fullest pipeline stage."""
        return math.ceil(count / self.pp)

    def _paging(self, scheme: Blocks, length: int) -> _Paging:
        stores, block = self.stores, self.rule.block
        if not scheme.frees_windows:
            stores = Counter(_unwindowed(store) for store in stores.elements())
        if len({(store.window, store.is_state) for store in stores}) == 1 and not any(s.is_state for s in stores):
            token = sum(self._here(count) * self._entry(store) for store, count in stores.items())
            return _Paging(math.ceil(token * block), self._blocks(scheme, next(iter(stores)), block, length))
        if self.layers.family.get("packed"):
            return self._packed(scheme, stores, length)
        return self._grouped(scheme, stores, length)

    def _grouped(self, scheme: Blocks, stores: Counter[Store], length: int) -> _Paging:
        """Every page is made as large as the largest, and every group of layers as large as the smallest kind."""
        block = self.rule.block
        widest = max(self._entry(store) for store in stores) or 1
        if state := max(self._state(store) for store in stores):
            step = max(block, LATENT_STEP) if self.latent else block
            block = step * math.ceil(state / (step * widest))
        fewest, most = min(stores.values()), max(stores.values())
        group = most if most < fewest * scheme.evens_below else fewest
        needed = 0
        for store, count in stores.items():
            entry = self._entry(store)
            own_block = block * int(widest // entry) if entry and widest % entry == 0 else block
            needed += math.ceil(count / group) * self._blocks(scheme, store, own_block, length)
        return _Paging(math.ceil(self._here(group) * block * widest), needed)

    def _packed(self, scheme: Blocks, stores: Counter[Store], length: int) -> _Paging:
        """A block holds a page of every full layer. The layers of each window fill as many blocks as they need."""
        align = self.layers.family["packed"]["align"]
        pages: Counter[Store] = Counter()  # bytes, by what decides how many pages a request holds
        for store, count in stores.items():
            block = store.block if store.window and store.block else self.rule.block
            page = math.ceil(self._entry(store) * block / align) * align
            pages[Store(window=store.window, block=block)] += self._here(count) * page
        block_bytes = sum(size for kind, size in pages.items() if not kind.window) or max(pages.values())
        needed = sum(
            math.ceil(size / block_bytes) * self._blocks(scheme, kind, kind.block or self.rule.block, length)
            for kind, size in pages.items()
        )
        return _Paging(block_bytes, needed)

    def _blocks(self, scheme: Blocks, store: Store, block: int, length: int) -> int:
        """The most that one request holds in one layer."""
        if store.is_state:
            checkpoint = self.layers.family.get("state", {}).get("form") in scheme.checkpointed
            return scheme.states + int(checkpoint) + self.rule.drafted
        if store.window is None:
            return math.ceil(length / (block * self.rule.context_ranks))
        in_flight = (scheme.batches + self.pp - 1) * self.rule.batch
        if store.chunked:
            return math.ceil(min(store.window + in_flight, length) / block)
        return math.ceil(min(store.window - 1 + in_flight, length) / block) + 1

    def _pooled_token(self, scheme: Pools) -> float:
        share = scheme.window_shares.get(self.layers.family["id"], 1.0)
        if all(store.window for store in self.stores):
            share = 1.0
        total = 0.0
        for store, count in self.stores.items():
            entry = self._here(count) * self._entry(store)
            if store.scratch:
                entry *= (store.window or 0) / SCRATCH_PAGE
            total += entry * share if store.window else entry
        return total / self.rule.context_ranks or 1

    def _slot(self) -> int:
        return sum(self._here(count) * self._state(store) for store, count in self.stores.items())

    def _pooled_request(self, scheme: Pools, tokens: int) -> int:
        pages = math.ceil(tokens / self.rule.block) * self.rule.block * self._pooled_token(scheme)
        slot = self._slot()
        if scheme.state_slots or not (slot and scheme.state_ratio):
            return math.ceil(pages + slot * (scheme.state_slots or 0))
        return math.ceil(max(pages, scheme.states * slot / scheme.state_ratio) * (1 + scheme.state_ratio))

    def _pooled(self, scheme: Pools, room: int, length: int) -> Held:
        slot, slots = self._slot(), 0
        if slot:
            slots = scheme.state_slots or int(room * scheme.state_ratio / (1 + scheme.state_ratio) / slot)
        tokens = int(max(0, room - slots * slot) / self._pooled_token(scheme))
        tokens = min(tokens, scheme.most_tokens or tokens) // self.rule.block * self.rule.block
        return Held(tokens, min(tokens / length, slots // scheme.states) if slot else tokens / length)


def cache_of(model: Model, rule: CacheRule, *, tp: int, pp: int = 1, draft: Model | None = None) -> Cache | None:
    """`tp` ranks share the attention heads. None where the family or the cache's type cannot be counted."""
    own = layers(model.config, model.model_type, tp)
    if own is None or rule.element is None:
        return None
    stores = own.stores.copy()
    if draft:
        drafting = layers(draft.config, draft.model_type, tp)
        count = min(draft.whole("num_hidden_layers") or 1, MOST_LAYERS)
        stores.update(drafting.stores if drafting else own.draft * count)
    elif rule.own_draft:
        stores.update(own.draft)
    narrow = not rule.type_named and (model.names_cache_type or own.family.get("element") == 1)
    element = 1 if narrow else rule.element
    rule = rule._replace(block=max(rule.block, own.family.get("block", 1)))
    return Cache(own, stores, rule, element=element, pp=pp, latent=model.mla)


def _unwindowed(store: Store) -> Store:
    return store if store.scratch else store._replace(window=None, chunked=False)
