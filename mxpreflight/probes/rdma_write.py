"""Write between two queue pairs on one port, and compare the data. Numbers stand for enums, which pyverbs has moved."""

import importlib
import os
import time
from collections.abc import Callable
from typing import Any

ACCESS = 3  # IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE
QPT_RC, WR_RDMA_WRITE, SEND_SIGNALED, LINK_LAYER_ETHERNET = 2, 0, 2, 2
COMPLETION_SECONDS = 5


def run(say: Callable[..., None], device: str, port: int, gid: int, size: int) -> None:
    say(step="importing pyverbs")
    names = ("addr", "cq", "device", "mr", "pd", "qp", "wr")
    addr, cq, devices, mr, pd, qp, wr = (importlib.import_module(f"pyverbs.{name}") for name in names)
    say(step="listing devices")
    if device.encode() not in [each.name for each in devices.get_device_list()]:
        return say(trouble="unlisted", device=device)
    say(step="opening the device")
    context = devices.Context(name=device)
    link, domain = context.query_port(port), pd.PD(context)
    say(step="registering memory")
    queue, source, target = cq.CQ(context, 16), mr.MR(domain, size, ACCESS), mr.MR(domain, size, ACCESS)
    ends = [qp.QP(domain, qp.QPInitAttr(qp_type=QPT_RC, scq=queue, rcq=queue, cap=qp.QPCap())) for _ in range(2)]
    say(step="connecting")
    for end, peer in zip(ends, reversed(ends), strict=True):
        settings = qp.QPAttr(port_num=port)
        settings.qp_access_flags, settings.dest_qp_num, settings.path_mtu = ACCESS, peer.qp_num, link.active_mtu
        settings.timeout, settings.retry_cnt = 14, 7
        if link.link_layer == LINK_LAYER_ETHERNET:
            route = addr.GlobalRoute(dgid=context.query_gid(port, gid), sgid_index=gid)
            settings.ah_attr = addr.AHAttr(port_num=port, is_global=1, gr=route)
        else:
            settings.ah_attr = addr.AHAttr(port_num=port, dlid=link.lid)
        end.to_rts(settings)
    say(step="writing")
    data = os.urandom(size).replace(b"\0", b"\1")  # old pyverbs releases take the data as a C string
    source.write(data, size)
    pieces = [wr.SGE(source.buf, size, source.lkey)]
    request = wr.SendWR(opcode=WR_RDMA_WRITE, num_sge=1, sg=pieces, send_flags=SEND_SIGNALED)
    request.set_wr_rdma(target.rkey, target.buf)
    ends[0].post_send(request)
    completion = _completion(queue)
    if completion is None:
        return say(trouble="incomplete", seconds=COMPLETION_SECONDS)
    if completion.status:
        return say(
            trouble="bad-completion", status=int(completion.status), reason=cq.cqe_status_to_str(completion.status)
        )
    return say(trouble=None if target.read(size, 0) == data else "wrong-data")


def _completion(queue: Any) -> Any:
    deadline = time.monotonic() + COMPLETION_SECONDS
    while not (completions := queue.poll(1)[1]) and time.monotonic() < deadline:
        time.sleep(0.001)
    return completions[0] if completions else None
