"""Runs cases.rhai with the given tdscript, and prints the median of each case."""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

TIMED_STEPS = {"round", "use_desktop", "changed line"}

with tempfile.NamedTemporaryFile() as report:
    cases = Path(__file__).with_name("cases.rhai")
    command = [sys.argv[1], "run", cases, "--workers=1", "--set=logging=false", "--json", report.name]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    tests = json.loads(Path(report.name).read_text())["tests"]

durations = defaultdict(list)
for test in tests:
    for step in test["steps"]:
        if {step["action"], step["description"]} & TIMED_STEPS:
            durations[test["name"].rstrip(" 0123456789")].append(step["duration_ms"])
for line in output.splitlines():
    peer, rounds = line.split(" ", 1)
    durations[peer] = json.loads(rounds)

for case, values in durations.items():
    ratio = median(values) / median(durations["tdscript"])
    print(f"{case:24} {median(values):7.1f} ms  slowest {max(values):7.1f}  {ratio:5.1f}x  n={len(values)}")
