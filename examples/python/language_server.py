import json
import sys

import paddock

with paddock.Popen(sys.argv[1:], stdin=paddock.PIPE, stdout=paddock.PIPE) as server:  # such as clangd
    assert server.stdin and server.stdout
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()

    headers = dict(line.split(b":", 1) for line in iter(server.stdout.readline, b"\r\n"))
    answer = json.loads(server.stdout.read(int(headers[b"Content-Length"])))
    print(answer["result"]["serverInfo"]["name"])
    print(server.stop()["proof"])  # Its indexers are gone too.
