"""Set Trialrig up beside this file and run a command in its environment.

    python3 bootstrap.py trialrig demo demo-study
    python3 bootstrap.py pytest
    python3 bootstrap.py install      for a lab: no test tools, and `trialrig` in .venv

Needs only Python with pip: uv provides the version that Trialrig runs on. On Debian or Ubuntu it also
installs pip if that is missing, the libraries that windows need and, for the tests, a virtual display.
"""

from __future__ import annotations

import csv
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TEST_PACKAGES = ["xvfb", "xauth", "xdotool", "libgl1-mesa-dri", "fonts-dejavu-core"]


def install_debian_packages(names: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    found = subprocess.run(
        ["dpkg-query", "-W", "-f", "${Package} ${Status}\n"], capture_output=True, text=True
    )
    installed = {line.split()[0] for line in found.stdout.splitlines() if line.endswith(" installed")}
    # Newer releases add t64 to some names, and apt then needs that name.
    if missing := [name for name in names if not {name, name + "t64"} & installed]:
        apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True)
        known = subprocess.run(["apt-cache", "pkgnames"], capture_output=True, text=True).stdout.split()
        missing = [name + "t64" if name + "t64" in known else name for name in missing]
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)


def desktop_packages() -> list[str]:
    table = (ROOT / "config" / "linux-libraries.tsv").read_text(encoding="utf-8")
    return [row["package"] for row in csv.DictReader(table.splitlines(), delimiter="\t")]


def find_uv() -> str:
    """uv on the PATH, or else a copy of our own that leaves the system's Python alone."""
    own = ROOT / ".uv"
    search = os.pathsep.join([str(own / "bin"), str(own / "Scripts"), os.environ.get("PATH", "")])
    if not shutil.which("uv", path=search):
        if not importlib.util.find_spec("pip"):
            install_debian_packages(["python3-pip", "ca-certificates"])
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", own, "uv"], check=True)
    return str(shutil.which("uv", path=search))


def install() -> int:
    install_debian_packages(desktop_packages())
    sync = [find_uv(), "sync", "--project", ROOT, "--no-dev", "--all-extras", "--compile-bytecode"]
    if failed := subprocess.run(sync).returncode:
        return failed
    activate = r".venv\Scripts\activate" if sys.platform == "win32" else "source .venv/bin/activate"
    print(f"Installed. In {ROOT}, run `{activate}`, and then `trialrig`.")
    return 0


def main(command: list[str]) -> int:
    if not command:
        print(__doc__)
        return 2
    if command == ["install"]:
        return install()
    if command[0] == "pytest" or command == ["trialrig"]:
        install_debian_packages(desktop_packages() + TEST_PACKAGES * (command[0] == "pytest"))
    groups = ["--no-dev"] if command[0] == "trialrig" else []
    # Container images often set this. Each process would then compile its libraries anew, for seconds.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    process = subprocess.Popen([find_uv(), "run", "--project", ROOT, *groups, *command])
    while True:
        # Ctrl-C also reaches the command, which must be left to save its session.
        try:
            return process.wait()
        except KeyboardInterrupt:
            continue


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
