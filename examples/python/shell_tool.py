import paddock


def shell(command: str, seconds: float = 2) -> str:
    try:
        done = paddock.run(
            command, shell=True, stdin=paddock.DEVNULL, stdout=paddock.PIPE, stderr=paddock.STDOUT, timeout=seconds
        )
    except paddock.TimeoutExpired as expired:
        return f"{(expired.stdout or b'').decode(errors='replace')}[timed out, and all of it was stopped]"
    return f"{done.stdout.decode(errors='replace')}[exit {done.returncode}, proof: {done.proof}]"


print(shell("setsid sleep 60 & echo left a daemon"))
print(shell("echo working; sleep 60"))
