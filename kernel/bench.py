"""Times the rulelab on the PATH beside ipykernel, through jupyter_client: python kernel/bench.py.

"Ready" is from launching the process to the reply to its first cell, with a client that retries its
connection every millisecond. "Ready, as Jupyter waits" is jupyter_client's own start_new_kernel, which adds
pauses of its own. A round trip is from sending a cell to having its reply and its idle status.
The two kernels take turns, and each figure is a median.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager, start_new_kernel

# For each kernel: a first cell, small cells to time, and what fills the session.
CELLS = {
    "rulelab": {
        "first": "x := 1",
        "expression": "x + {i}",
        "assignment": "x = x + {i}",
        "print": "fmt.Println(x, {i})",
        "filler": "v{i} := {i}\nfunc f{i}(a int) int {{ return a + v{i} }}\nf{i}(1)",
    },
    "python3": {
        "first": "x = 1",
        "expression": "x + {i}",
        "assignment": "x = x + {i}",
        "print": "print(x, {i})",
        "filler": "v{i} = {i}\ndef f{i}(a): return a + v{i}\nf{i}(1)",
    },
}


def round_trip(client: BlockingKernelClient, code: str) -> float:
    """Returns the seconds that a cell takes. The channels are read directly, since the client's wrappers add time."""
    start = time.perf_counter()
    client.execute(code)
    while client.iopub_channel.get_msg(timeout=60)["content"].get("execution_state") != "idle":
        pass
    reply = client.shell_channel.get_msg(timeout=60)["content"]
    assert reply["status"] == "ok", reply
    return time.perf_counter() - start


@contextmanager
def started(name: str) -> Iterator[tuple[BlockingKernelClient, float]]:
    """Yields a client of a new kernel, and the seconds until that had run its first cell."""
    context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
    context.setsockopt(zmq.RECONNECT_IVL, 1)
    manager = KernelManager(kernel_name=name)
    start = time.perf_counter()
    manager.start_kernel(stderr=subprocess.DEVNULL)
    client = BlockingKernelClient(context=context)
    client.load_connection_info(manager.get_connection_info())
    try:
        client.start_channels(hb=False)
        client.execute(CELLS[name]["first"])
        assert client.shell_channel.get_msg(timeout=60)["content"]["status"] == "ok"
        ready = time.perf_counter() - start
        client.wait_for_ready(60)
        yield client, ready
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
        context.destroy(linger=0)


def measure(starts: int, trips: int) -> dict[str, dict[str, list[float]]]:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(starts):
        for name in CELLS:
            with started(name) as (_, ready):
                times["ready"][name].append(ready)
            start = time.perf_counter()
            manager, client = start_new_kernel(kernel_name=name, stderr=subprocess.DEVNULL)
            times["ready, as Jupyter waits"][name].append(time.perf_counter() - start)
            client.stop_channels()
            manager.shutdown_kernel(now=True)

    with started("rulelab") as (ours, _), started("python3") as (theirs, _):

        def take_turns(kind: str, count: int, row: str) -> None:
            for i in range(count):
                for name, client in [("rulelab", ours), ("python3", theirs)]:
                    times[row][name].append(round_trip(client, CELLS[name][kind].format(i=i)))

        small = ["expression", "assignment", "print"]
        for kind in small:
            take_turns(kind, trips, f"round trip: {kind}")
        take_turns("filler", 500, "round trip: 500 definitions")
        for kind in small:
            take_turns(kind, trips, f"after 500 cells: {kind}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=7)
    parser.add_argument("--trips", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(JUPYTER_DATA_DIR=home, IPYTHONDIR=home, JUPYTER_PREFER_ENV_PATH="0")
        subprocess.run(["rulelab", "install"], check=True, capture_output=True)
        subprocess.run([sys.executable, "-m", "ipykernel", "install", "--user"], check=True, capture_output=True)
        times = measure(options.starts, options.trips)
    print(f"{'kernel, ms':32}{'rulelab':>10}{'ipykernel':>11}{'speed-up':>10}")
    for row, by_kernel in times.items():
        ours, theirs = (1000 * statistics.median(by_kernel[name]) for name in CELLS)
        print(f"{row:32}{ours:10.2f}{theirs:11.2f}{theirs / ours:9.1f}x")


if __name__ == "__main__":
    main()
