"""How long `import memgraph` takes against `import langgraph.graph`, each in new processes, turn about."""

import statistics
import subprocess
import sys
import time


def seconds(module):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", f"import {module}"], check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    print(f"{statistics.median(seconds('memgraph') / seconds('langgraph.graph') for _ in range(21)):.2f} times")
