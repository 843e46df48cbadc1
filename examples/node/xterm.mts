import xterm from '@xterm/headless';
import { spawnTerminal } from 'paddock-runtime';

const screen = new xterm.Terminal({ cols: 80, rows: 24, allowProposedApi: true });
const terminal = await spawnTerminal(['sh'], { cols: screen.cols, rows: screen.rows });
screen.onData((keys) => terminal.write(keys).catch(console.error));
screen.onResize(({ cols, rows }) => terminal.resize(cols, rows));

screen.resize(100, 30);
screen.input('clear; stty size; exit 3\r');
// The shell waits for this loop, so xterm.js is never flooded.
for await (const bytes of terminal.output) await new Promise<void>((drawn) => screen.write(bytes, drawn));
console.log(screen.buffer.active.getLine(0)?.translateToString(true), 'exit', (await terminal.settled).exitCode);
