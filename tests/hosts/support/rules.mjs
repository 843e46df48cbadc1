// How a person gives each host the same rules, and how that host then asks.
import fs from 'node:fs';
import path from 'node:path';
import { name } from './hosts.mjs';

/** Each makes a file. Its key says which rule it meets. */
export const commands = {
  user: (file) => ['touch', file],
  project: (file) => ['mkfifo', file],
  flag: (file) => ['ln', '-s', '/', file],
  hook: (file) => ['truncate', '-s0', file],
  asked: (file) => ['install', '-d', file],
  allowed: (file) => ['mkdir', file],
};

/** A guard of the person's, for the shell tool alone. */
const guard = 'if grep -q truncate; then echo "My hook says no" >&2; exit 2; fi';
const guardOf = (matcher) => [{ matcher, hooks: [{ type: 'command', command: guard }] }];

function edit(session, file, from, to) {
  session.write(file, session.read(file).replace(from, to));
}

const claude = {
  give(session) {
    session.merge('.claude/settings.json', {
      permissions: { defaultMode: 'default', deny: ['Bash(touch:*)'], ask: ['Bash(install:*)'] },
      hooks: { PreToolUse: guardOf('Bash') },
    });
    session.write('../work/.claude/settings.json', { permissions: { deny: ['Bash(mkfifo:*)'] } });
    return "claude --allowedTools=Bash,mcp__paddock '--disallowedTools=Bash(ln:*)'";
  },
  giveNone(session) {
    session.merge('.claude/settings.json', { permissions: { defaultMode: 'default' } });
    return 'claude --allowedTools=Bash';
  },
  giveAllowList(session) {
    session.merge('.claude/settings.json', { permissions: { defaultMode: 'default', allow: ['Bash(mkdir:*)'] } });
    return 'claude';
  },
  addSandbox: (session) => session.merge('.claude/settings.json', { sandbox: { enabled: true } }),
  removeMechanism: (home) => fs.rmSync(path.join(home, '.claude/skills/paddock'), { recursive: true }),
  asks: /Do you want to proceed/,
};

const codexRule = (word, decision) => `prefix_rule(pattern = ["${word}"], decision = "${decision}")\n`;

const codex = {
  give(session) {
    edit(session, '.codex/config.toml', '"never"', '"on-request"');
    session.write('.codex/rules/mine.rules', codexRule('touch', 'forbidden') + codexRule('install', 'prompt'));
    session.write('../work/.codex/rules/ours.rules', codexRule('mkfifo', 'forbidden'));
    const forOthers = {
      matcher: 'web_.*',
      hooks: [{ type: 'command', command: 'echo Not for the shell >&2; exit 2' }],
    };
    session.write('.codex/hooks.json', { hooks: { PreToolUse: [...guardOf('^(Bash|Edit)$'), forOthers] } });
    return 'codex';
  },
  giveNone(session) {
    edit(session, '.codex/config.toml', '"never"', '"on-request"');
    return 'codex';
  },
  // Its sandbox would leave the temporary folder writable, and the session's home is in there.
  addSandbox: (session) =>
    edit(
      session,
      '.codex/config.toml',
      'sandbox_mode = "danger-full-access"',
      'sandbox_mode = "workspace-write"\nsandbox_workspace_write = { exclude_slash_tmp = true }',
    ),
  giveAllowList(session) {
    edit(session, '.codex/config.toml', 'approval_policy = "never"\n', '');
    edit(session, '.codex/config.toml', '"trusted"', '"untrusted"');
    session.write('.codex/rules/mine.rules', codexRule('mkdir', 'allow'));
    return 'codex';
  },
  lacks: 'flag',
  asks: /Would you like to run|Let Paddock/,
};

const geminiRule = (word, decision) =>
  `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "${word}"\ndecision = "${decision}"\npriority = 100\n`;

const gemini = {
  give(session) {
    session.write('.gemini/policies/mine.toml', geminiRule('touch', 'deny') + geminiRule('install', 'ask_user'));
    const spanning = geminiRule('', 'deny').replace('commandPrefix = ""', 'commandRegex = ".*[|] *sh"');
    session.write('.gemini/policies/pipes.toml', spanning);
    const policyPaths = ['~/.gemini/policies', session.write('../work/ours.toml', geminiRule('mkfifo', 'deny'))];
    session.write('../work/.gemini/settings.json', { policyPaths });
    session.merge('.gemini/settings.json', { hooks: { BeforeTool: guardOf('run_shell_command') } });
    return `gemini --yolo --admin-policy ${session.write('flag.toml', geminiRule('ln', 'deny'))}`;
  },
  giveNone: () => 'gemini --yolo',
  giveAllowList(session) {
    session.write('.gemini/policies/mine.toml', geminiRule('mkdir', 'allow'));
    return 'gemini';
  },
  addSandbox: (session) =>
    session.merge('.gemini/settings.json', {
      security: { auth: { selectedType: 'gemini-api-key' }, toolSandboxing: true },
    }),
  removeMechanism(home) {
    const file = path.join(home, '.gemini/settings.json');
    const { hooks: _ours, ...rest } = JSON.parse(fs.readFileSync(file, 'utf8'));
    fs.writeFileSync(file, JSON.stringify(rest));
  },
  asks: /Allow once/,
};

const opencode = {
  give(session) {
    session.merge('.config/opencode/opencode.json', {
      permission: { bash: { '*': 'allow', 'touch *': 'deny', 'install *': 'ask' }, external_directory: 'deny' },
    });
    session.write('../work/opencode.json', { permission: { bash: { 'mkfifo *': 'deny' } } });
    session.write(
      '.config/opencode/plugins/zealous.js',
      `export const Mine = async () => ({
        'tool.execute.before': async ({ tool }, { args }) => {
          if (tool === 'bash' && args.command.includes('truncate')) throw new Error('My hook says no');
        },
      });`,
    );
    return `OPENCODE_PERMISSION='{"bash":{"ln *":"deny"}}' opencode`;
  },
  giveNone(session) {
    session.merge('.config/opencode/opencode.json', { permission: undefined });
    return 'opencode';
  },
  giveAllowList(session) {
    session.merge('.config/opencode/opencode.json', { permission: { bash: { '*': 'ask', 'mkdir *': 'allow' } } });
    return 'opencode';
  },
  // It has no sandbox, but a rule for the folders outside the project.
  addSandbox: (session) =>
    session.merge('.config/opencode/opencode.json', { permission: { external_directory: 'deny' } }),
  removeMechanism: (home) => fs.rmSync(path.join(home, '.config/opencode/plugins/paddock.js')),
  lacksWays: ['argv', 'script', 'stdin', 'env'],
  asks: /Permission required/,
};

export const rules = { claude, codex, gemini, opencode }[name];
