"""The soak's Python app. It does the operation that each line of its input names, and answers with a line."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import paddock


def echo(word):
    done = paddock.run(["cat"], input=word, capture_output=True, text=True)
    assert done.returncode != 0 or done.stdout == word


def abandon(command):
    with paddock.Popen(command, shell=True, stdout=paddock.PIPE, grace=0.02) as child:
        child.stop()


def time_out(command):
    try:
        paddock.run(command, shell=True, stdout=paddock.DEVNULL, timeout=0.005, grace=0.02)
    except paddock.TimeoutExpired:
        pass


def plain_echo(word):
    assert subprocess.run(["cat"], input=word, capture_output=True, text=True, check=True).stdout == word


def plain_kill(command):
    with subprocess.Popen(f"echo; {command}", shell=True, stdout=subprocess.PIPE) as child:
        child.stdout.read(1)
        child.kill()


def operate(number, name, argument):
    outcome = "done"
    try:
        globals()[name](argument)
    except Exception as error:
        outcome = repr(error)
    sys.stdout.write(json.dumps([number, outcome]) + "\n")
    sys.stdout.flush()


if sys.argv[1:] == ["install"]:
    paddock.install()

with ThreadPoolExecutor(4) as threads:
    for line in sys.stdin:
        threads.submit(operate, *json.loads(line))
