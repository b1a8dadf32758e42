"""The whole launch with the changes so far, and the words or the overlay that carry them out."""

from collections.abc import Iterator, Mapping, Sequence

from mxpreflight.data import Tables
from mxpreflight.facts import Facts, card_queries
from mxpreflight.findings import Finding
from mxpreflight.host import Host
from mxpreflight.host.container import Container
from mxpreflight.host.overlay import Overlay
from mxpreflight.invocation import Invocation, resolve
from mxpreflight.records import NamedTuple
from mxpreflight.suggestion import container_options, typed_words
from mxpreflight.suggestion.arguments import Impossible
from mxpreflight.suggestion.drafts import Key, ServerDraft, container_of, key_of


class Revision(NamedTuple):
    drafts: Mapping[Key, ServerDraft]
    containers: Mapping[str, Container]
    options: Mapping[str, tuple[str, ...]] = {}  # the `docker run` flags that each container gets

    @classmethod
    def of(cls, every: Sequence[Facts]) -> "Revision":
        drafts = {key_of(facts): ServerDraft.of(facts) for facts in every if facts.get(Invocation).engine}
        return cls(drafts, {each.name: each for each in map(container_of, every) if each})

    @property
    def state(self) -> object:
        return [draft.changed for draft in self.drafts.values()], self.options

    def mending(self, finding: Finding, facts: Facts) -> "Revision":
        """With one finding's fix, where it can be made. More room for the container comes before a smaller launch."""
        container = container_of(facts)
        if container and finding.flags and container_options.can_take(container, finding.flags):
            flags = (*self.options.get(container.name, ()), *finding.flags)
            latest = tuple({container_options.setting_of(flag): flag for flag in flags}.values())
            if latest != self.options.get(container.name):
                return self._replace(options={**self.options, container.name: latest})
        drafts = dict(self.drafts)
        try:
            for change in finding.changes:
                server = facts if change.server is None else facts.fellows[change.server]
                key = key_of(server)
                drafts[key] = drafts[key].with_change(change, server, in_config=finding.check == "launch.config")
        except (Impossible, LookupError):
            return self
        return self._replace(drafts=drafts)

    def typed(self, host: Host, words: Sequence[str], tables: Tables) -> list[str] | None:
        """Words that start just these servers. None where a file would have to change."""
        drafts = list(self.drafts.values())
        if any(draft.changed.files for draft in drafts) or len(self.containers) > 1:
            return None
        if self.containers:
            (container,) = self.containers.values()
            found = typed_words.of_run_line(words, drafts, container, self.options.get(container.name, ()))
        else:
            found = typed_words.of_command(words, drafts)
        servers = list(self._servers(host, found, tables)) if found else []
        return found if len(servers) == len(drafts) and all(map(ServerDraft.is_like, drafts, servers)) else None

    def _servers(self, host: Host, words: Sequence[str], tables: Tables) -> Iterator[Invocation]:
        command = resolve(host, words, cards=card_queries.answering(host, seconds=1))
        yield from command.servers
        if self.containers:
            from mxpreflight.launch.containers import lineup

            for member in lineup.of(host, command, tables)[0]:
                yield from member.invocation.servers

    def overlay(self) -> Overlay:
        def of(name: str) -> Overlay:
            return Overlay({key.position: each.changed for key, each in self.drafts.items() if key.container == name})

        inner = {
            name: of(name)._replace(settings=container_options.settings(container, self.options.get(name, ())))
            for name, container in self.containers.items()
        }
        return of("")._replace(containers=inner)
