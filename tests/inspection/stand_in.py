"""A server's tree of real processes. It is copied to a file named `vllm`, and STAND_IN names what each rank does."""

import ctypes
import os
import socket
import sys
import time

libc = ctypes.CDLL(None)


def retitle(title):
    """As setproctitle does: over the arguments, and as the kernel's short name."""
    with open("/proc/self/stat") as file:
        start, end = map(int, file.read().rpartition(")")[2].split()[45:47])
    ctypes.memmove(start, title.encode().ljust(end - start, b"\0"), end - start)
    libc.prctl(15, title.encode()[:15])


def ready():
    os.write(int(os.environ["READY"]), b"%d\n" % os.getpid())


def dequeue():
    ready()
    time.sleep(600)


def worker_busy_loop():
    dequeue()


def all_reduce():
    os.nice(5)
    ready()
    while True:
        pass


def load_weights():
    ready()
    while True:
        with open(sys.executable, "rb") as file:
            file.read(1 << 20)
        time.sleep(0.01)


def sleep():
    dequeue()


def with_a_finished_fork():
    """As with a `multiprocessing.Process` that is yet to be joined."""
    if not (child := os.fork()):
        os._exit(0)
    os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
    worker_busy_loop()


def with_a_fork():
    if not os.fork():
        time.sleep(600)
    worker_busy_loop()


def in_kernel():
    """posix_spawn holds its caller in state D until the child has opened its files, and a pipe's other end is shut."""
    os.mkfifo("pipe")
    ready()
    os.posix_spawn("/bin/true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, "pipe", os.O_RDONLY, 0)])


for rank, job in enumerate(os.environ["STAND_IN"].split()):
    if not os.fork():
        retitle(f"VLLM::Worker_TP{rank}")
        globals()[job]()
listeners = [socket.create_server(("127.0.0.1", int(port))) for port in os.environ["LISTEN"].split()]
dequeue()
