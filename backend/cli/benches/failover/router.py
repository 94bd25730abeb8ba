"""Makes network namespaces, and carries packets between them with delay and loss.

    router.py HOSTS DELAY_MS LOSS_PERCENT

Host N is the namespace tally-PID-N, at 10.99.0.N. All are removed when standard input closes.
It stands in for netem, which not every kernel has.
"""

import fcntl
import os
import random
import select
import struct
import subprocess
import sys
import time
from collections import deque
from contextlib import ExitStack

TUNSETIFF = 0x400454CA
# IP packets, without a header of the device's own.
IFF_TUN_NO_PI = 0x1001


def ip(line: str) -> None:
    subprocess.run(["ip", *line.split()], check=True)


def add_host(number: int, cleanup: ExitStack) -> int:
    """Gives the descriptor at which the host's packets leave and arrive."""
    name, device = f"tally-{os.getpid()}-{number}", f"t{os.getpid()}n{number}"
    ip(f"netns add {name}")
    cleanup.callback(ip, f"netns delete {name}")
    tun = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH", device.encode(), IFF_TUN_NO_PI))
    ip(f"link set {device} netns {name}")
    ip(f"-n {name} address add 10.99.0.{number}/24 dev {device}")
    ip(f"-n {name} link set {device} up")
    ip(f"-n {name} link set lo up")
    return tun


def route(hosts: dict[int, int], delay_secs: float, loss: float) -> None:
    on_their_way: deque[tuple[float, int, bytes]] = deque()
    dice, sent, lost = random.Random(1), 0, 0
    while True:
        wait = max(on_their_way[0][0] - time.monotonic(), 0) if on_their_way else None
        for source in select.select([0, *hosts.values()], [], [], wait)[0]:
            if source == 0:
                print(f"Of {sent} packets, {lost} were lost.")
                return
            packet = os.read(source, 2048)
            if packet[0] >> 4 != 4 or packet[19] not in hosts:
                continue
            sent += 1
            if dice.random() < loss:
                lost += 1
            else:
                on_their_way.append((time.monotonic() + delay_secs, hosts[packet[19]], packet))
        while on_their_way and on_their_way[0][0] <= time.monotonic():
            os.write(*on_their_way.popleft()[1:])


def main() -> None:
    count, delay_ms, loss_percent = map(float, sys.argv[1:])
    with ExitStack() as cleanup:
        hosts = {number: add_host(number, cleanup) for number in range(1, int(count) + 1)}
        print("ready", flush=True)
        route(hosts, delay_ms / 1000, loss_percent / 100)


if __name__ == "__main__":
    main()
