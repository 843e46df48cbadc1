import { ChannelReadable, ChannelWritable } from './channels.js';
import { badArgument, ignore } from './errors.js';
import { pathOf, type SpawnOptions } from './options.js';
import type { Surroundings } from './surroundings.js';

export const streamNames = ['stdin', 'stdout', 'stderr'] as const;
export type StreamName = (typeof streamNames)[number];

/** A stream mode of the protocol, without its channel. `relay` is a pipe to or from one of the app's own. */
export interface StreamPlan {
  mode: 'pipe' | 'collect' | 'relay' | 'inherit' | 'null' | 'file' | 'merge';
  keep_bytes?: number;
  path?: string;
  append?: boolean;
}

/** Checks a stream's option. It opens nothing, so a refusal leaves nothing behind. */
export function planStream(
  name: StreamName,
  options: SpawnOptions,
  usual: 'pipe' | 'ignore',
  surroundings: Surroundings,
): StreamPlan {
  const { stdio } = options;
  if (Array.isArray(stdio) && stdio.length > 3) throw badArgument("'stdio' can have only the three standard streams");
  const index = streamNames.indexOf(name);
  const mode = options[name] ?? (Array.isArray(stdio) ? stdio[index] : stdio) ?? usual;
  if (mode === 'pipe') return { mode };
  if (mode === 'ignore') return { mode: 'null' };
  if (mode === 'inherit' || mode === index) return { mode: surroundings.hello.inherit ? 'inherit' : 'relay' };
  if (mode === 'stdout' && name === 'stderr') return { mode: 'merge' };
  if (typeof mode === 'object' && 'file' in mode) {
    return { mode: 'file', path: surroundings.path(pathOf(mode.file)), append: 'append' in mode && !!mode.append };
  }
  if (typeof mode === 'object' && 'collect' in mode && name !== 'stdin') {
    return { mode: 'collect', keep_bytes: mode.collect };
  }
  throw badArgument(`Paddock cannot honour this '${name}'. Give 'pipe', 'inherit', 'ignore' or { file }`);
}

/** Stands in for `inherit` where the server does not have the app's streams. */
export function relay(name: StreamName, { connection }: Surroundings): ChannelReadable | ChannelWritable {
  if (name === 'stdin') return process.stdin.pipe(new ChannelWritable(connection));
  const output = new ChannelReadable(connection);
  output.on('error', ignore).pipe(process[name], { end: false }); // The call itself tells of a failure.
  return output;
}
