"""usage: man_page.py PADDOCK

Prints the man page, which has the same text as that program's --help.
"""

import re
import subprocess
import sys


def help_of(program: str, *command: str) -> str:
    return subprocess.run([program, *command, "--help"], capture_output=True, text=True, check=True).stdout


def escaped(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def described(help_text: str) -> list[str]:
    """An entry's explanation begins in column 30, on its line or on the next."""
    summary, usage, rest = help_text.split("\n", 2)
    entries, example = rest.split("Example:\n")
    lines = [".B " + escaped(usage.removeprefix("Usage: ")), ".PP", escaped(summary + ".")]
    for line in entries.splitlines():
        if not line.startswith("  ") or "--help" in line:
            continue
        name, explanation = (line[:30], line[30:]) if line[29:30] == " " and line[30:31] != "" else (line, "")
        if name.strip():
            lines += [".TP", ".B " + escaped(name.strip())]
        if explanation:
            lines.append(escaped(explanation))
    return [*lines, ".PP", escaped("Example: " + example.strip())]


def page(program: str) -> list[str]:
    overview = help_of(program)
    lines = [
        '.TH PADDOCK 1 "" "Paddock" "User Commands"',
        ".SH NAME",
        "paddock \\- run commands, and stop all that they started",
        ".SH DESCRIPTION",
        escaped(overview.splitlines()[0]),
        ".SH COMMANDS",
    ]
    for command in re.findall(r"^  (\w+)  ", overview.split("Subcommands:")[1], re.MULTILINE):
        lines += [".SS " + command, *described(help_of(program, command))]
    return [*lines, ".SH SEE ALSO", "The manual is in share/doc/paddock."]


if __name__ == "__main__":
    print("\n".join(page(sys.argv[1])))
