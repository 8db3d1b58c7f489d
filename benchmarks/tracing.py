"""Compares the CPU time of a training step: plain, traced by `autofix run`, and in anomaly mode.

A traced process and one without the probe take turns in short bursts, so that both meet the same
load; the median counts. Then a long run shows whether memory grows. It needs torch.
"""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

TURNS = 15
BURST_SECONDS = 0.04
MEMORY_STEPS = 3000


def models():
    import torch
    from torch import nn

    def encoder(width, length):
        layer = nn.TransformerEncoderLayer(width, 4, 4 * width, batch_first=True)
        return nn.TransformerEncoder(layer, 4), torch.randn(8, length, width)

    def block(channels):
        return nn.Conv2d(channels, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(inplace=True)

    tiny = nn.Sequential(nn.Linear(8, 8), nn.ReLU(inplace=True), nn.Linear(8, 2))
    return {
        "transformer, width 256": encoder(256, 64),
        "transformer, width 32": encoder(32, 16),
        "convolutions": (nn.Sequential(*block(3), *block(32)), torch.randn(8, 3, 32, 32)),
        "two layers, width 8": (tiny, torch.randn(4, 8)),
    }


def stepper(model, batch):
    import torch

    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)

    def step():
        optimizer.zero_grad()
        model(batch).pow(2).mean().backward()
        optimizer.step()

    return step


def burst(step) -> float:
    times = []
    while sum(times) < BURST_SECONDS:
        start = time.process_time()
        step()
        times.append(time.process_time() - start)
    return statistics.median(times)


def serve() -> None:
    """Answers each model's name with the time of a plain step and of one in anomaly mode."""
    import torch

    steps = {name: stepper(*parts) for name, parts in models().items()}
    for line in sys.stdin:
        plain = burst(steps[line.strip()])
        with torch.autograd.set_detect_anomaly(True):
            print(plain, burst(steps[line.strip()]), flush=True)


def compare() -> None:
    command = [sys.executable, "-E", __file__, "serve"]  # -E keeps the probe out.
    pipe = subprocess.PIPE
    print(f"{'':24}{'plain':>10}{'traced':>8}{'anomaly':>9}")
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as other:
        for name, parts in models().items():
            step, turns = stepper(*parts), []
            for _ in range(TURNS):
                print(name, file=other.stdin, flush=True)
                plain, anomaly = map(float, other.stdout.readline().split())
                turns.append((plain, burst(step) / plain, anomaly / plain))
            plain, traced, anomaly = map(statistics.median, zip(*turns, strict=True))
            print(f"{name:24}{plain * 1e3:7.2f} ms{traced:7.2f}x{anomaly:8.2f}x")


def memory() -> None:
    """By how much the peak rises after the first tenth of the steps."""
    step = stepper(*models()["two layers, width 8"])
    peaks = []
    for _ in range(MEMORY_STEPS):
        step()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    gained = (peaks[-1] - peaks[MEMORY_STEPS // 10]) / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"memory gained in {MEMORY_STEPS} traced steps: {gained:.1f} MB")


def main() -> None:
    from autofix.trace.launch import Program, launch

    os.environ["OMP_NUM_THREADS"] = "1"
    # Virtual cores can differ in speed by half, so both processes get the same one.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for job in ("compare", "memory"):
        outcome = launch(Program((sys.executable, __file__, job), Path(__file__).parent), {})
        print(outcome.output, end="")
        if not outcome.ok or outcome.notes:
            sys.exit("\n".join(["the traced run failed", *outcome.notes]))


if __name__ == "__main__":
    jobs = {(): main, ("serve",): serve, ("compare",): compare, ("memory",): memory}
    jobs.get(tuple(sys.argv[1:]), lambda: sys.exit(__doc__))()
