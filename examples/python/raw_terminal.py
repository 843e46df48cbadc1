import asyncio
import sys

from paddock import aio


async def main() -> None:
    async with aio.Runtime() as runtime:
        chat = runtime.owner("chat-1")
        async with await chat.raw_terminal(["sh"], cols=80, rows=24, answer_queries=False) as terminal:
            await terminal.resize(100, 30)  # from xterm.onResize
            await terminal.write("stty size; printf '\\033[1mbold\\033[m\\n'; exit 3\r")  # from xterm.onData
            async for data in terminal:
                sys.stdout.buffer.write(data)  # over a WebSocket, to xterm.write
            sys.stdout.buffer.write(b"exit %d\n" % (await terminal.wait())["exit_code"])


asyncio.run(main())
