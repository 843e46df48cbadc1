#!/usr/bin/env python3
"""Records real programs on an 80x24 terminal, into NAME.vt beside this file.

usage: unshare --pid --fork --mount-proc tests/screen/recordings/record.py

The private pid namespace keeps the machine's processes out of top. The tests use the files, not this script.
"""
import fcntl
import os
import pathlib
import pty
import select
import struct
import sys
import tempfile
import termios

SAMPLE = "".join(
    f"{number}\tline {number}: " + ["plain", "漢字とかな", "cafe\u0301 naïve", "long " * 24][number % 4] + "\n"
    for number in range(1, 121)
)

PROGRESS = r"""
for step in $(seq 0 2 40); do
  printf '\r\033[32m%3d%%\033[0m |%-40s|\033[K' $((step * 100 / 40)) "$(printf '%*s' "$step" | sed 's/ /█/g')"
done
printf '\n\n\n\n'
for step in $(seq 12); do
  tput cuu 3
  for layer in 1 2 3; do tput el; tput setaf "$layer"; echo "layer $layer: $((step * layer)) MB"; tput sgr0; done
done
tput sc; tput csr 0 22; tput rc
for step in $(seq 40); do
  echo "Unpacking package-$step"
  tput sc; tput cup 23 0; tput rev; printf 'Progress: [%3d%%]' $((step * 100 / 40)); tput sgr0; tput rc
done
tput sc; tput csr 0 23; tput rc; tput ed; echo done
"""

SESSIONS = {
    "vi": (
        ["vi", "-N", "-u", "NONE", "-i", "NONE", "-n", "sample.txt"],
        [":set number\r", "\x06", "\x05\x05", "\x19", "5j3dd", "Onew 漢字 text\x1b", "u", "/line 90\r", ":split\r",
         "\x04", "Vjj", "d", "\x17w", "gg", "xxp", ":vsplit\r", "G", ":qa!\r"],
    ),
    "less": (["less", "-M", "sample.txt"], [" ", "j", "jj", "k", "b", "/かな\r", "n", "G", "u", "-S\r", "\x1bOC", "q"]),
    "top": (["top", "-d", "60"], ["t", "m", "z", "x", "b", "h", "q", "V", "q"]),
    "python": (
        ["python3", "-q"],
        ["6*7\r", "for n in range(30):\r", "    print(n, '漢' * n * 2)\r", "\r", "'" + "wrapped " * 14 + "'",
         "\x01", "len(", "\x05)", "\r", "\x1b[A", "\x7f" * 50, "\x15", "1/0\r", "pri\t", "'e\u0301')\r", "\x04"],
    ),
    "progress": (["bash", "-c", PROGRESS], []),
}


def read_until_quiet(terminal):
    output = b""
    while select.select([terminal], [], [], 1.0)[0]:
        try:
            output += os.read(terminal, 65536)
        except OSError:  # The program has gone.
            break
    return output


def record(argv, keys):
    pid, terminal = pty.fork()
    if pid == 0:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        environment = {"PATH": "/usr/bin:/bin", "HOME": os.getcwd(), "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        os.execvpe(argv[0], argv, environment)
    output = read_until_quiet(terminal)
    for key in keys:
        os.write(terminal, key.encode())
        output += read_until_quiet(terminal)
    os.close(terminal)
    os.waitpid(pid, 0)
    return output


if os.getpid() != 1:
    sys.exit(__doc__)
here = pathlib.Path(__file__).resolve().parent
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    pathlib.Path("sample.txt").write_text(SAMPLE)
    for name, session in SESSIONS.items():
        (here / f"{name}.vt").write_bytes(record(*session))
