"""Runs the benchmarks named, or all of them, each in a process of its own."""

import os
import pkgutil
import subprocess
import sys
from pathlib import Path


def main() -> int:
    folder = Path(__file__).parent
    known = [module.name for module in pkgutil.iter_modules([str(folder)]) if module.name[0] != "_"]
    names = sys.argv[1:] or known
    if unknown := [name for name in names if name not in known]:
        print(f"no benchmark {', '.join(unknown)}: choose from {', '.join(known)}", file=sys.stderr)
        return 2
    # Every contender gets one thread.
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    failed = False
    for name in names:
        print(f"\n# {name}\n", flush=True)
        command = [sys.executable, "-c", f"from benchmarks.{name} import main; main()"]
        failed |= (
            subprocess.run(command, env=os.environ | threads, cwd=folder.parent).returncode != 0
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
