"""Times shell commands where it runs, so that entering a namespace or a sandbox is not counted.

Reads {"command", "after", "variants": {name: environment}, "runs"} and prints {name: [seconds]}.
"""

import json
import os
import subprocess
import sys
import time

job = json.loads(sys.argv[1])
seconds = {name: [] for name in job["variants"]}
for turn in range(job["runs"] + 1):
    for name in list(seconds)[:: 1 if turn % 2 else -1]:
        env = os.environ | job["variants"][name]
        started = time.perf_counter()
        subprocess.run(job["command"], shell=True, env=env, check=True, stdout=sys.stderr)
        if turn:  # the first round warms up
            seconds[name].append(time.perf_counter() - started)
        subprocess.run(job["after"], shell=True, env=env, check=True, stdout=sys.stderr)
print(json.dumps(seconds))
