"""Time, memory and precision, as every benchmark takes them."""

import argparse
import re
import statistics
import time
from pathlib import Path

import psutil


def parser_with_precision(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--float32", action="store_true", help="on a CPU that has bf16")
    return parser


def seconds(step, repeats=1):
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        step()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def cpu_seconds(server):
    service = psutil.Process(server.process.pid)
    return sum(sum(process.cpu_times()[:2]) for process in [service, *service.children()])


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1000


def print_growth(measure, usual, large):
    """`measure(size)` gives figures by name."""
    before, after = measure(usual), measure(large)
    print(f"{'subjects':48}{usual:>10,}{large:>10,}     ratio")
    for name, small in before.items():
        print(f"{name:48}{small:10.1f}{after[name]:10.1f}{after[name] / small:10.1f}", flush=True)
