// Stands in for `claude mcp`, `codex mcp get` and `codex app-server`, under either name. Its TOML has only tables, and
// values that are JSON too.
const fs = require('node:fs');
const { createInterface } = require('node:readline');

const { HOME, CLAUDE_CONFIG_DIR, CODEX_HOME, HOST_FAILS, ONLY_LISTED_SERVERS } = process.env;
const [script, ...words] = process.argv.slice(1);
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const tableAt = (root, keys) =>
  keys.reduce((table, key) => Object.assign(table, { [key]: table[key] ?? {} })[key], root);

function fail(message) {
  console.error(message);
  process.exit(1);
}

function parse(text) {
  const root = {};
  let table = root;
  for (const line of text.split(/\r?\n/).filter(Boolean)) {
    const [, key, value] = line.match(/^(\S+) = (.*)/) ?? [];
    if (key) table[key] = JSON.parse(value);
    else table = tableAt(root, line.match(/^\[(.+)\]$/)[1].split('.'));
  }
  return root;
}

function print(table, keys = []) {
  const entries = Object.entries(table);
  const isTable = ([, value]) => value.constructor === Object;
  const own = entries.filter((entry) => !isTable(entry)).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  const header = keys.length > 0 && (own.length > 0 || entries.length === 0) ? `[${keys.join('.')}]\n` : '';
  return [header, ...own, ...entries.filter(isTable).map(([key, value]) => print(value, [...keys, key]))].join('');
}

const methods = {
  initialize: () => ({}),
  'config/read': ({ cwd }) => ({
    layers: [{ name: { type: 'project' }, config: parse(read(`${cwd}/.codex/config.toml`)) }],
  }),
  'config/batchWrite'({ edits }) {
    const root = parse(read(`${CODEX_HOME}/config.toml`));
    for (const { keyPath, value } of edits) {
      const keys = JSON.parse(`[${keyPath.replaceAll('"."', '","')}]`);
      const table = tableAt(root, keys.slice(0, -1));
      if (value === null) delete table[keys.at(-1)];
      else table[keys.at(-1)] = value;
    }
    fs.writeFileSync(`${CODEX_HOME}/config.toml`, print(root));
    return {};
  },
};

function answer(line) {
  const { id, method, params } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ id, result: methods[method](params) }));
  } catch {
    console.log(JSON.stringify({ id, error: { message: 'it is not TOML' } }));
  }
}

if (words.includes(HOST_FAILS)) fail('the host is out of order');
if (script.endsWith('claude')) {
  const file = `${CLAUDE_CONFIG_DIR ?? HOME}/.claude.json`;
  if (words[1] === 'remove') fs.rmSync(file);
  else if (read(file)) fail('paddock already exists');
  else
    fs.writeFileSync(
      file,
      JSON.stringify({ mcpServers: { paddock: { type: 'stdio', command: words.at(-2), args: ['mcp'], env: {} } } }),
    );
} else if (words[0] === 'app-server') {
  createInterface({ input: process.stdin }).on('line', answer);
} else {
  console.log(JSON.stringify({ enabled: !ONLY_LISTED_SERVERS }));
}
