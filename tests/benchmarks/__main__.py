"""The benchmark: `python tests/benchmarks [NAME...]`. With no name, all of it."""

import sys
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

import races
import scenarios
import workloads

PARTS = {"core": partial(races.race_all, workloads.CORE), "shapes": partial(races.race_all, workloads.SHAPES)}
PARTS |= {scenario.__name__: scenario for scenario in scenarios.ALL}
SINGLE = {one.__name__: partial(races.race, one, job) for one, job in (workloads.CORE | workloads.SHAPES).items()}

if strange := [name for name in sys.argv[1:] if name not in PARTS | SINGLE]:
    sys.exit(f"unknown benchmark {strange[0]}; choose from {', '.join(PARTS | SINGLE)}")
for name in sys.argv[1:] or PARTS:
    (PARTS | SINGLE)[name]()
