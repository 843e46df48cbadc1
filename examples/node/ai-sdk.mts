import 'paddock-runtime/register';
import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { tool } from 'ai';
import { z } from 'zod';

export const shell = tool({
  description: 'Run a shell command',
  inputSchema: z.object({ command: z.string(), timeout: z.number().default(60_000) }),
  execute: ({ command, timeout }, { abortSignal }) => promisify(exec)(command, { timeout, signal: abortSignal }),
});
