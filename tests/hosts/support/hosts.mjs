// What differs between the hosts. The patterns match words on their screens, which is why the versions are pinned.
const modules = `${process.env.TMPDIR}/node_modules/`;

/** Hooks in the form that three of the hosts share, from each event's command line. */
const hookGroups = (lines) =>
  Object.fromEntries(
    Object.entries(lines).map(([event, command]) => [event, [{ hooks: [{ type: 'command', command }] }]]),
  );

const call = (name, input, namespace) => ({ tool: { name, namespace }, input });

const claude = {
  // The packages' install scripts, which would only copy these programs, are not run.
  program: `${modules}@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  command: 'claude --allowedTools=Bash,mcp__paddock',
  headless: ['claude', '-p', 'request', '--allowedTools=Bash,mcp__paddock'],
  addServer: (session, server) => session.merge('.claude.json', { mcpServers: { other: server } }),
  addHooks: (session, { start, guard, end }) =>
    session.merge('.claude/settings.json', {
      hooks: hookGroups({ SessionStart: start, PreToolUse: guard, SessionEnd: end }),
    }),
  ready: /❯[\s\S]*for shortcuts/,
  quit: '/exit',
  shell: (command) => call('Bash', { command }),
  background: (command) => call('Bash', { command, run_in_background: true }),
  paddock: (tool, input) => call(`mcp__paddock__${tool}`, input),
  environment: (url, folders) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_AUTH_TOKEN: 'dummy',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_TMPDIR: folders.tmp,
    DISABLE_AUTOUPDATER: '1',
  }),
  files: (_url, folders) => ({
    '.claude.json': {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      projects: { [folders.work]: { hasTrustDialogAccepted: true } },
    },
    '.claude/settings.json': { permissions: { defaultMode: 'default', deny: ['Bash(touch:*)'] } },
  }),
};

const codex = {
  program: `${modules}.bin/codex`,
  command: 'codex',
  headless: ['codex', 'exec', '--skip-git-repo-check', '--dangerously-bypass-hook-trust', 'request'],
  addServer(session, { command, args, env }) {
    const variables = Object.entries(env).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    const entry = `command = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\nenv = { ${variables} }`;
    session.write('.codex/config.toml', `${session.read('.codex/config.toml')}\n[mcp_servers.other]\n${entry}\n`);
  },
  addHooks: (session, { start, guard, end }) =>
    session.merge('.codex/hooks.json', {
      hooks: hookGroups({ SessionStart: start, PreToolUse: guard, SessionEnd: end }),
    }),
  ready: /scripted default/,
  quit: '/quit',
  shell: (cmd) => call('exec_command', { cmd }),
  background: (cmd) => call('exec_command', { cmd, yield_time_ms: 250 }),
  paddock: (tool, input) => call(tool, input, 'mcp__paddock'),
  environment: () => ({ SCRIPTED_KEY: 'dummy' }),
  // Its sandbox is off, because that has a pid namespace which would end what a command leaves.
  files: (url, folders) => ({
    '.codex/config.toml': `model = "scripted"
model_provider = "scripted"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
disable_paste_burst = true

[features]
daemon_updates = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."${folders.work}"]
trust_level = "trusted"
`,
  }),
};

const gemini = {
  program: `${modules}.bin/gemini`,
  command: 'gemini --yolo',
  headless: ['gemini', '--yolo', '-p', 'request'],
  addServer: (session, server) => session.merge('.gemini/settings.json', { mcpServers: { other: server } }),
  addHooks: (session, { start, guard, end }) =>
    session.merge('.gemini/settings.json', {
      hooks: hookGroups({ SessionStart: start, BeforeTool: guard, SessionEnd: end }),
    }),
  ready: /Type your message/,
  quit: '/quit',
  shell: (command) => call('run_shell_command', { command }),
  background: (command) => call('run_shell_command', { command, is_background: true }),
  paddock: (tool, input) => call(`mcp_paddock_${tool}`, input),
  environment: (url) => ({ GEMINI_API_KEY: 'dummy', GOOGLE_GEMINI_BASE_URL: url, GEMINI_MODEL: 'gemini-2.5-flash' }),
  files: (_url, folders) => ({
    '.gemini/settings.json': {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    },
    '.gemini/trustedFolders.json': { [folders.work]: 'TRUST_FOLDER' },
  }),
};

const opencode = {
  program: `${modules}opencode-linux-${process.arch}/bin/opencode`,
  command: 'opencode',
  headless: ['opencode', 'run', 'request'],
  addServer: (session, { command, args, env }) =>
    session.merge('.config/opencode/opencode.json', {
      mcp: { other: { type: 'local', command: [command, ...args], environment: env } },
    }),
  // Its hooks are the functions of a plugin.
  addHooks: (session, lines) =>
    session.write(
      '.config/opencode/plugins/mine.js',
      `import { spawnSync } from 'node:child_process';
      const lines = ${JSON.stringify(lines)};
      const run = (line, input) => spawnSync('/bin/sh', ['-c', line], { input, encoding: 'utf8' });
      export const Mine = async () => {
        run(lines.start);
        return {
          'tool.execute.before': async (_call, { args }) => {
            const { status, stderr } = run(lines.guard, JSON.stringify(args));
            if (status === 2) throw new Error(stderr);
          },
          dispose: async () => run(lines.end),
        };
      };`,
    ),
  ready: /Ask anything/,
  quit: '/exit',
  shell: (command) => call('bash', { command, description: 'A step' }),
  paddock(tool, input) {
    if (!/^(run|job_restart|terminal_open|.*_send)$/.test(tool)) return call(`paddock_${tool}`, input);
    const { command, argv, text, cwd, ...rest } = input;
    return call('bash', {
      command: command ?? argv?.join(' ') ?? text ?? '',
      workdir: cwd,
      paddock: { tool, ...rest },
    });
  },
  environment: () => ({
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    npm_config_offline: 'true',
  }),
  files: (url) => ({
    '.config/opencode/opencode.json': {
      share: 'disabled',
      model: 'anthropic/claude-sonnet-4-5',
      provider: { anthropic: { options: { baseURL: `${url}/v1`, apiKey: 'dummy' } } },
      permission: { bash: { '*': 'allow', 'touch *': 'deny' } },
    },
  }),
};

export const hosts = { claude, codex, gemini, opencode };

/** Each host is tested in namespaces of its own. */
export const name = process.env.PADDOCK_TEST_HOST;
export const host = hosts[name];
if (!host) throw new Error(`'${name}' is not one of ${Object.keys(hosts)}`);
