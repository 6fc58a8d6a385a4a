"""Scores PROGRAM.json against the truth in PROGRAM.out, and lists every miss."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

TUNED_ON = ("godot", "python", "java")
OUTCOMES = ("right", "vague", "wrong", "not late")


def judge(frame: dict[str, str] | None, causes: str, evidence: str) -> str:
    """A vague verdict has the cause, or none, but does not name the work."""
    if frame is None:
        return "not late"
    if frame["cause"] == "unknown":
        return "vague"
    if not re.fullmatch(causes, frame["cause"]):
        return "wrong"
    named = [frame[key] for key in ("activity", "function", "caller") if frame[key]]
    if any(re.search(evidence, name) for name in named):
        return "right"
    return "wrong" if frame["activity"] else "vague"


def score(program: str) -> Counter[str]:
    report = json.loads(Path(f"{program}.json").read_text())
    frames = {frame["index"]: frame for frame in report["late_frames"]}
    outcomes: Counter[str] = Counter()
    for line in Path(f"{program}.out").read_text(errors="replace").splitlines():
        if not line.startswith("truth "):
            continue
        _, index, causes, evidence = line.split()
        frame = frames.get(int(index))
        outcome = judge(frame, causes, evidence)
        outcomes[outcome] += 1
        if outcome != "right":
            verdict = frame["verdict"] if frame else ""
            print(f"  {outcome}: {program} {index}, truly {evidence}: {verdict}")
    return outcomes


def print_row(name: str, outcomes: Counter[str]) -> None:
    total = outcomes.total()
    cells = "".join(f"{outcomes[outcome]:9}" for outcome in OUTCOMES)
    print(f"  {name:10}{total:8}{cells}{outcomes['right'] / max(total, 1):8.0%}")


def main(programs: list[str]) -> None:
    scores = {program: score(program) for program in programs}
    halves: dict[str, Counter[str]] = {"tuned on": Counter(), "held out": Counter()}
    print(f"  {'':10}{'hitches':>8}" + "".join(f"{name:>9}" for name in OUTCOMES))
    for program, outcomes in scores.items():
        print_row(program, outcomes)
        halves["tuned on" if program in TUNED_ON else "held out"] += outcomes
    for name, outcomes in halves.items():
        print_row(name, outcomes)
    print_row("all", sum(halves.values(), Counter()))


main(sys.argv[1:])
