#!/usr/bin/env bash
# Runs this checkout's tests on Windows Python (under Wine) or on Arm Linux (under QEMU),
# from Debian on x86-64. Each is set up once, in $OTHER_SYSTEMS_DIR or build/other-systems.
set -euo pipefail

fail() { echo "$*" >&2; exit 2; }
need() { command -v "$1" >/dev/null || fail "$1 is missing: install $2."; }

system=${1:-}
case $system in
    windows) need wine "Debian's wine and wine64" ;;
    arm) need qemu-aarch64-static "Debian's qemu-user-static" ;;
    *) fail "Usage: $0 windows|arm [pytest arguments...]" ;;
esac
shift
checkout=$(realpath "$(dirname "$0")/..")
home=$(realpath -m "${OTHER_SYSTEMS_DIR:-$checkout/build/other-systems}/$system")
prefix=$home/python
cd "$checkout"

requirements=$(python3 -c '
import tomllib
with open("pyproject.toml", "rb") as file:
    print(*tomllib.load(file)["project"]["dependencies"], sep="\n")
print("pytest", "hypothesis", "psutil", "pyarrow", sep="\n")')

conda_python() {
    need micromamba "micromamba, from conda-forge"
    rm -rf "$prefix"
    # Compiling bytecode would need the foreign Python to run here.
    micromamba create --yes --quiet --no-pyc --prefix "$prefix" \
        --override-channels --channel conda-forge python=3.11 "$@"
}

wheels() {
    python3 -m pip install --quiet --python-version 3.11 --only-binary :all: --upgrade \
        --no-warn-conflicts --requirement <(echo "$requirements") "$@"
}

set_up_windows() {
    conda_python --platform win-64
    # micromamba puts pip under lib, which Windows would confuse with Lib.
    rm -rf "${prefix:?}/lib"
    # pip reads markers as Linux, so it would leave out what only Windows needs.
    wheels --platform win_amd64 --target "$prefix/Lib/site-packages" colorama tzdata
    # Newer Pythons have this. It fails under Wine, and the platform module can do without.
    rm -f "$prefix/DLLs/_wmi.pyd"
}

set_up_arm() {
    CONDA_OVERRIDE_GLIBC=2.28 conda_python --platform linux-aarch64 \
        sysroot_linux-aarch64=2.28 libstdcxx
    wheels --platform manylinux2014_aarch64 --platform=manylinux_2_{17..28}_aarch64 \
        --target "$prefix/lib/python3.11/site-packages"
    # -0 makes this wrapper sys.executable, so that subprocesses are emulated too.
    cat >"$prefix/bin/python-qemu" <<'END'
#!/bin/sh
bin=${0%/*}
exec qemu-aarch64-static -L "$bin/../aarch64-conda-linux-gnu/sysroot" -0 "$0" "$bin/python3.11" "$@"
END
    chmod +x "$prefix/bin/python-qemu"
}

# Written last, so that an interrupted set-up is done again, like an outdated one.
if [[ ! -f $home/installed || $(<"$home/installed") != "$requirements" ]]; then
    echo "Setting up $home" >&2
    rm -f "$home/installed"
    "set_up_$system"
    echo "$requirements" >"$home/installed"
fi

# A .pth file makes the checkout importable even where a test replaces PYTHONPATH.
if [[ $system == arm ]]; then
    echo "$checkout" >"$prefix/lib/python3.11/site-packages/checkout.pth"
    exec "$prefix/bin/python-qemu" -m pytest "$@"
fi
echo "Z:$checkout" >"$prefix/Lib/site-packages/checkout.pth"
# No prompts to install Mono and Gecko, and Microsoft's C runtime, as Wine's is incomplete.
export WINEDLLOVERRIDES="mscoree=;mshtml=;ucrtbase=n,b" WINEPREFIX=$home/wine WINEDEBUG=-all
# Bytecode holds paths, so Windows must not share it with this machine's own Python.
export PYTHONPYCACHEPREFIX=Z:$home/bytecode
# Through a pipe, because Python under Wine cannot start with its output sent to a file.
wine "$prefix/python.exe" -m pytest "$@" 2>&1 | cat
