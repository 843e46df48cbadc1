import 'paddock-runtime/register';
import { exec } from 'node:child_process';
import { Agent, type ShellOutputResult, shellTool } from '@openai/agents-core';

function execute(command: string, timeout = 60_000): Promise<ShellOutputResult> {
  return new Promise((resolve) => {
    const child = exec(command, { timeout }, (_, stdout, stderr) => {
      resolve({
        stdout,
        stderr,
        outcome: child.killed ? { type: 'timeout' } : { type: 'exit', exitCode: child.exitCode },
      });
    });
  });
}

export const agent = new Agent({
  name: 'Coder',
  tools: [
    shellTool({
      shell: {
        async run({ commands, timeoutMs }) {
          const output = [];
          for (const command of commands) output.push(await execute(command, timeoutMs));
          return { output };
        },
      },
    }),
  ],
});
