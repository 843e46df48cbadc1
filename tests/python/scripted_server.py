"""A server that runs nothing, and gives each process the last status that is its one argument, as JSON."""

import json
import struct
import sys


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(struct.pack(">cII", b"M", 0, len(body)) + body)
    sys.stdout.buffer.flush()


protocol = int(sys.argv[1]) if sys.argv[1:] else 1
send(method="hello", params={"protocol": protocol, "system": "posix", "pid": 0, "parent": 0})
send(method="of/a/later/release", params={"id": 1})
while header := sys.stdin.buffer.read(9):
    request = json.loads(sys.stdin.buffer.read(struct.unpack(">cII", header)[2]))
    method, params = request["method"], request["params"]
    status = json.loads(params["argv"][0]) if "argv" in params else {}
    send(id=request["id"], result={"pid": 2} if method == "process/start" else status)
    if method == "process/start":
        send(method="process/settled", params={"id": params["id"], **status})
