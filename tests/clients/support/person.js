import { execute, launch, paddock, tempFolder } from './harness.js';
import { agent } from './jobs.js';

/** One user, whose servers and commands share folders. */
export function person(t) {
  const home = tempFolder();
  const env = { XDG_RUNTIME_DIR: home, XDG_STATE_HOME: home };
  const says = (...args) => execute(t, [paddock, ...args], { env });
  return {
    env,
    says,
    starts: (argv, options = {}) => launch(t, argv, { ...options, env: { ...env, ...options.env } }),
    serve: (owner = 'chat', more = []) =>
      agent(t, { flags: ['--structured', '--grace', '100ms', '--owner', owner, ...more], env }),
    ps: async () => JSON.parse((await says('ps', '--json')).stdout),
  };
}
