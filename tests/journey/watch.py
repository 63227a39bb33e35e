"""Runs a program where nothing can leave the machine, and lists what it and its children tried to reach.

The network namespace has loopback only, and its name server is a stand-in that knows no names. strace sees
the system calls, so native libraries and other programs count as Python's own sockets do.
"""

import re
import shutil
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

_NAMESPACES = ["unshare", "--map-root-user", "--net", "--mount"]
_STRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-s0", "-e", "signal=none"]
_STRACE += ["-e", "trace=connect,sendto,sendmsg,sendmmsg", "-e", "abbrev=none"]
_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')
_THIS_MACHINE = ("127.0.0.1", "::1", "::ffff:127.0.0.1")
_STEP = re.compile(r'sun_path="/no-such-socket/step-(\d+)"')
_LOOKUP = re.compile(r'sun_path="/no-such-socket/lookup-([^"]*)"')


@cache
def obstacle():
    """Why this machine cannot watch, or None."""
    if missing := [name for name in ("unshare", "strace", "ip", "mount") if not shutil.which(name)]:
        return f"{' and '.join(missing)} is not installed"
    trial = [*_NAMESPACES, *_STRACE, "sh", "-c", "ip link set lo up && mount --bind /etc/hosts /etc/hosts"]
    done = subprocess.run(trial, capture_output=True, encoding="utf-8", errors="replace", check=False)
    return f"no network namespace can be traced here: {done.stderr.strip()}" if done.returncode else None


def watched(command, trace):
    """The command line that runs `command` under watch, writing the file `trace`."""
    return [*_NAMESPACES, *_STRACE, "-o", trace, sys.executable, __file__, trace, *command]


def mark_step(number):
    """Called by the watched program: what it tries from now on belongs to this step."""
    _note(f"step-{number}")


def attempts(trace):
    """By step, each name that was looked up and each address but 127.0.0.1 and ::1 that was tried."""
    found, step = {}, None
    for line in Path(trace).read_text(encoding="latin-1").splitlines():
        if marked := _STEP.search(line):
            step = int(marked[1])
        tried = [f"{host}:{port}" for port, host in _ADDRESS.findall(line) if host not in _THIS_MACHINE]
        for target in (*tried, *_LOOKUP.findall(line)):
            found.setdefault(step, set()).add(target)
    return found


def _note(text):
    """Puts a text into the trace, in order with the calls around it."""
    if hasattr(socket, "AF_UNIX"):
        with socket.socket(socket.AF_UNIX) as pen, suppress(OSError):
            pen.connect(f"/no-such-socket/{text}"[:100])


def _deny_every_name(server):
    while True:
        query, client = server.recvfrom(4096)
        labels, at = [], 12  # RFC 1035: the question follows a header of 12 bytes
        while query[at]:
            labels.append(query[at + 1 : at + 1 + query[at]].decode("ascii", "replace"))
            at += 1 + query[at]
        _note(f"lookup-{'.'.join(labels)}")
        no_such_name = struct.pack(">5H", 0x8183, 1, 0, 0, 0)
        server.sendto(query[:2] + no_such_name + query[12 : at + 5], client)


def _confine(folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # The machine's own resolver may sit behind a socket file, which a network namespace does not close.
    files = {
        "resolv.conf": "nameserver 127.0.0.1\nsearch .\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
        "hosts": f"127.0.0.1 localhost {socket.gethostname()}\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
        subprocess.run(["mount", "--bind", folder / name, f"/etc/{name}"], check=True)
    if Path("/var/run/nscd").is_dir():
        subprocess.run(["mount", "-t", "tmpfs", "none", "/var/run/nscd"], check=True)
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 53))
    threading.Thread(target=_deny_every_name, args=(server,), daemon=True).start()


if __name__ == "__main__":
    _confine(Path(sys.argv[1]).parent)
    sys.exit(subprocess.run(sys.argv[2:], check=False).returncode)
