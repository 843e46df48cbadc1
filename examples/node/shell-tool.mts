import { run } from 'paddock-runtime';

async function shell(command: string, signal?: AbortSignal): Promise<string> {
  const done = await run(command, {
    shell: true,
    stderr: 'stdout',
    stdout: { collect: 30_000 },
    timeout: 2000,
    signal,
  });
  const end = done.timedOut ? 'timed out, and all of it was stopped' : `exit ${done.exitCode ?? done.signal}`;
  return `${done.stdout}[${end}, proof: ${done.proof}]`;
}

console.log(await shell('setsid sleep 60 & echo left a daemon'));
console.log(await shell('echo working; sleep 60'));
