"""Counts the people who pass the door of plan.png: python flow.py walk.txt"""

import sys
from pathlib import Path

import pedpy

walk = pedpy.load_trajectory(trajectory_file=Path(sys.argv[1]))
door = pedpy.MeasurementLine([(10.25, 4.0), (10.25, 6.0)])
_, crossings = pedpy.compute_n_t(traj_data=walk, measurement_line=door)
seconds = (crossings.frame.max() - crossings.frame.min()) / walk.frame_rate
print(f"{len(crossings)} people passed the door, {(len(crossings) - 1) / seconds:.1f} a second")
