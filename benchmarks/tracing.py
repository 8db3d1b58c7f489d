"""Compares the CPU time of a training step: plain, traced by `autofix run`, and in anomaly mode.

Each way runs in a process of its own, on one thread, five times in turn; the best median counts.
Then a long traced run shows whether memory grows. It needs torch.
"""

from __future__ import annotations

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 5
SECONDS = 0.5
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


def time_steps(anomaly: bool) -> dict[str, float]:
    import torch

    torch.autograd.set_detect_anomaly(anomaly)
    seconds = {}
    for name, (model, batch) in models().items():
        step = stepper(model, batch)
        step()
        times = []
        while sum(times) < SECONDS:
            start = time.process_time()
            step()
            times.append(time.process_time() - start)
        seconds[name] = statistics.median(times)
    return seconds


def memory_growth() -> float:
    """Megabytes by which the peak rises after the first tenth of the steps."""
    step = stepper(*models()["two layers, width 8"])
    peaks = []
    for _ in range(MEMORY_STEPS):
        step()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return (peaks[-1] - peaks[MEMORY_STEPS // 10]) / (1e6 if sys.platform == "darwin" else 1e3)


def measure(job: str, traced: bool = False):
    from autofix.trace.launch import Program, launch

    command = (sys.executable, __file__, job)
    if not traced:
        return json.loads(subprocess.check_output(command).splitlines()[-1])
    outcome = launch(Program(command, Path(__file__).parent), {})
    if not outcome.ok or outcome.notes:
        sys.exit(f"the traced run failed\n{outcome.notes}\n{outcome.output}")
    return json.loads(outcome.output.splitlines()[-1])


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    rounds = [
        (measure("steps"), measure("steps", traced=True), measure("anomaly")) for _ in range(ROUNDS)
    ]
    print(f"{'':24}{'plain':>10}{'traced':>8}{'anomaly':>9}")
    for name in rounds[0][0]:
        plain, traced, anomaly = (min(each[way][name] for each in rounds) for way in range(3))
        print(f"{name:24}{plain * 1e3:7.2f} ms{traced / plain:7.2f}x{anomaly / plain:8.2f}x")
    print(f"memory gained in {MEMORY_STEPS} traced steps: {measure('memory', traced=True):.1f} MB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case []:
            main()
        case ["steps" | "anomaly" as job]:
            print(json.dumps(time_steps(job == "anomaly")))
        case ["memory"]:
            print(json.dumps(memory_growth()))
        case _:
            sys.exit(__doc__)
