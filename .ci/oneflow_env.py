"""Build an interpreter for OneFlow in the given folder. `tox -e oneflow` runs this.

OneFlow has no wheel past Python 3.10, and tox does not find one that pyenv has not selected.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

# OneFlow does not import without the two NVIDIA libraries, even on a CPU.
PACKAGES = [
    "oneflow==0.9.0",
    "numpy<2",
    "nvidia-cudnn-cu11==8.5.0.96",
    "nvidia-cublas-cu11==11.10.3.66",
]


def runs(*command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


def create(folder):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for python in ("python3.10", *map(str, pyenv.glob("versions/3.10*/bin/python"))):
        if runs(python, "-m", "venv", "--clear", folder):
            return True
    conda = ("create", "-y", "-p", folder, "-c", "conda-forge", "python=3.10", "pip")
    return runs("micromamba", *conda) or runs("uv", "venv", "--seed", "--python", "3.10", folder)


def main(folder):
    python = f"{folder}/bin/python"
    if not runs(python, "-c", "import oneflow"):
        if not create(folder):
            print("OneFlow is left out: it needs python3.10, pyenv's 3.10, micromamba or uv.")
            return 1 if os.environ.get("CI") else 0
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "--no-compile", *PACKAGES], check=True
        )
        subprocess.run([python, "-c", "import oneflow"], check=True)
    print(f"For OneFlow, pass --python oneflow={os.path.relpath(python)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
