"""What `list` says about each finding of `compare` and `fleet`: what a pass means, then the rest."""

from mxpreflight.messages import say

CATALOGUE: dict[str, tuple[str, str]] = {
    "cluster.nodes": (
        say("Every node gave a report."),
        say(
            "A node that is unreachable, hangs, lacks mxpreflight or prints something else fails, with the reason. The "
            "others are still compared. `--only` does not hide this finding."
        ),
    ),
    "cluster.ranks": (
        say("Each launch that spans nodes has every rank once."),
        say(
            "The other nodes wait for a missing rank until they time out. A missing or doubled rank fails. Nodes "
            "belong to one launch when they name the same rendezvous, so replicas and prefill and decode groups can "
            "share a set."
        ),
    ),
    "cluster.rendezvous": (
        say("The nodes of each launch meet at the same address and port, on rank 0."),
        say(
            "Different ports or addresses fail. Names are not looked up, so a name that may stand for the same node "
            "only warns."
        ),
    ),
    "cluster.sizes": (
        say("The nodes of each launch agree on the engine, the parallel sizes and the number of nodes."),
        say("Each node works out the ranks from its own command line, so a difference fails."),
    ),
    "cluster.pair": (
        say("Prefill and decode servers on different nodes can use one another's cache."),
        say(
            "They are held to the rules of launch.pair: the model, the transport, the data types, the page size and "
            "tp. Reports of an older mxpreflight give only the model's name and size, and a difference there warns."
        ),
    ),
    "cluster.reach": (
        say("Each prefill server offers its cache at an address that another node can use."),
        say(
            "NIXL's side channel and SGLang's bootstrap server listen on loopback unless told otherwise, which fails "
            "where decode runs elsewhere. An address that a decode node also has warns. No node is contacted."
        ),
    ),
    "cluster.hashseed": (
        say("Nodes that share a cache through LMCache's P2P have the same PYTHONHASHSEED."),
        say(
            "The seed goes into every chunk's key. With different seeds the servers start, but never find one "
            "another's chunks, so a difference among nodes that serve one model fails."
        ),
    ),
    "cluster.tls": (
        say("The Ascend chips of all nodes have the same TLS setting."),
        say(
            "Chips that differ in it cannot connect. A difference warns. A node says what its "
            "setting is where its container has `hccn_tool`, and its launch leaves the node or none is named."
        ),
    ),
    "cluster.ray": (
        say("Ray counts each node's cards, and has enough for the launch."),
        say(
            "Only with `fleet --ray`. Ray places workers by its own count, and finds MetaX cards only where it can "
            "import pymxsml. A wrong count or a dead node warns. Too few cards for a launch that uses Ray fails."
        ),
    ),
    "cluster.links": (
        say("RDMA writes between neighbouring nodes arrive, at a fair share of the ports' rate."),
        say(
            "Only with `fleet --deep`, where perftest's ib_write_bw is installed. A slow link warns. A broken one "
            "fails where the launch or `--require rdma` depends on it, and otherwise warns."
        ),
    ),
    "cluster.driver": (
        say("The nodes have the same accelerator driver."),
        say("A node that missed an upgrade can hang every collective that it takes part in. A difference warns."),
    ),
    "cluster.sdk": (
        say("The nodes have the same MACA, CUDA or CANN."),
        say(
            "The collective library comes with it, and its releases need not understand one another. A difference "
            "warns."
        ),
    ),
    "cluster.packages": (
        say("The nodes have the same Python, and the same releases of the serving packages."),
        say("One image tag can stand for different images on different nodes. A difference warns."),
    ),
    "cluster.cards": (
        say("The nodes have the same number and kind of usable cards."),
        say(
            "A card that has left the bus shows here even with no launch named. A difference warns. Bus addresses and "
            "memory in use are not compared."
        ),
    ),
    "cluster.ports": (
        say("The nodes' RDMA ports have the same states, rates and link layers."),
        say(
            "A collective runs at the pace of its slowest port. A difference warns. A port that is down on every node "
            "is no difference."
        ),
    ),
    "cluster.gid": (
        say("Each RoCE port has its best GID at the same index on every node."),
        say(
            "One GID index is usually set for all nodes, and selects another address where a table has shifted. A "
            "difference warns."
        ),
    ),
    "cluster.mtu": (
        say("RDMA ports, and interfaces of the same name, have the same MTU on every node."),
        say("With different MTUs small messages arrive and large ones are dropped. A difference warns."),
    ),
    "cluster.limits": (
        say("The nodes have the same memlock, open-file and pids limits and size of /dev/shm."),
        say("A difference of more than 3% warns: one container was probably started with other settings."),
    ),
    "cluster.memory": (
        say("The nodes have the same host memory and memory limit."),
        say("A difference of more than 3% warns. Memory in use is not compared."),
    ),
    "cluster.system": (
        say("The nodes have the same kernel, processor architecture and distribution."),
        say("The RDMA and accelerator drivers are built for a kernel. A difference warns."),
    ),
    "cluster.variables": (
        say("The nodes set the variables of the collective and transfer libraries alike."),
        say(
            "A difference warns. Prefill and decode nodes are compared among themselves, and a node's own address or "
            "name in a value is no difference."
        ),
    ),
    "cluster.model": (
        say("The nodes have weight files of the same names and sizes."),
        say("A copy of another revision loads without complaint. A difference warns. The content is not compared."),
    ),
    "cluster.launch": (
        say("The nodes start the same engine and model with the same flags."),
        say(
            "A difference warns. Prefill and decode nodes are compared among themselves. Ranks, addresses, ports and "
            "the order of flags are no difference, nor is an API setting that a following node leaves out."
        ),
    ),
}
