// The private engine, as the tests see it: through its socket, and so never through Paddock.
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { tempFolder } from '../clients/support/harness.js';
import { person } from '../clients/support/person.js';

const { DOCKER_HOST, DOCKER_CONFIG } = process.env;
export const image = 'localhost/box:1';
export const waiting = 'trap "exit 0" TERM; sleep 100 & wait';
/** The end of a `run` whose container waits to be stopped. */
export const idler = `--network none ${image} sh -c '${waiting}'`;

export async function api(method, place, body) {
  const request = http.request({ socketPath: DOCKER_HOST.slice('unix://'.length), path: place, method });
  if (body) request.setHeader('content-type', 'application/json');
  const [response] = await once(request.end(JSON.stringify(body)), 'response');
  const answer = await text(response);
  if (response.statusCode === 404) return undefined;
  if (response.statusCode >= 400) throw new Error(`${place}: ${answer}`);
  return answer && JSON.parse(answer);
}

export const inspect = (name) => api('GET', `/containers/${name}/json`);
export const create = (name) =>
  api('POST', `/containers/create?name=${name}`, { Image: image, Cmd: ['sh', '-c', waiting] });
export const running = async () => (await api('GET', '/containers/json')).map(({ Names }) => Names[0].slice(1)).sort();

export async function removeAll() {
  for (const { Id } of await api('GET', '/containers/json?all=1')) {
    await api('POST', `/containers/${Id}/stop?t=0`);
    await api('DELETE', `/containers/${Id}?force=1`);
  }
}

/** As `person`, with the engine in reach. It is emptied after the test. */
export function dockerUser(t) {
  const user = person(t);
  Object.assign(user.env, { DOCKER_HOST, DOCKER_CONFIG });
  t.after(removeAll);
  return user;
}

/** A folder whose compose file has these services, each with those settings. */
export function project(name, services) {
  const folder = path.join(tempFolder(), name);
  fs.mkdirSync(folder);
  const usual = { image, network_mode: 'none', command: ['sh', '-c', waiting] };
  const entries = Object.entries(services).map(([service, settings]) => [service, { ...usual, ...settings }]);
  fs.writeFileSync(path.join(folder, 'compose.yaml'), JSON.stringify({ services: Object.fromEntries(entries) }));
  return folder;
}
