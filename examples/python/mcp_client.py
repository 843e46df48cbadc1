import json
import subprocess
import sys

import paddock

argv = paddock.contain(sys.argv[1:])  # such as npx some-mcp-server
with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
    assert server.stdin and server.stdout
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "example", "version": "1"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    print(json.dumps(request), file=server.stdin, flush=True)
    print(json.loads(server.stdout.readline())["result"]["serverInfo"]["name"])
