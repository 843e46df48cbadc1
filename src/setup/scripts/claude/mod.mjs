// Written by `paddock setup claude`, which replaces or removes this file.
// It has Claude Code judge what Paddock's tools would start or type as it judges Bash: by the same rules and hooks.
// Paddock's server refuses any such call that has not been granted from here.
import { Sandboxes } from './sandbox.mjs';

/** @type {{ program: string }} */
const { program } = JSON.parse('@SETTINGS@');

/** @typedef {{ decision: 'allow' | 'ask' | 'deny', reason?: string, rule?: string, hook?: string, ceiling?: string }} Verdict */
/** @typedef {{ guarded?: boolean, texts?: string[], lines?: string[], opaque?: string, error?: string }} Question */
/** @typedef {{ tool: string, tool_use_id: string, input: Record<string, unknown>, description: string, agentId?: string }} Event */
/** @typedef {{ ask?: string, deny?: string, allow?: true, updatedInput?: { command?: string } }} HooksWord */
/** @typedef {{ behavior: string, rule: string }} Rule */
/** @typedef {{ sandbox?: { enabled?: boolean }, hooks?: { PreToolUse?: { matcher?: string }[] } }} Settings */
/**
 * @typedef {object} Engine What this uses of the interface for mods.
 * @property {{ check(call: object): Promise<Verdict>, call(call: object): Promise<unknown> }} tool
 * @property {{ id(): Promise<string>, cwd(): Promise<string> }} session
 * @property {{ read(): Promise<Settings> }} settings
 * @property {{ get(key: object): Promise<{ value?: { rules: Rule[], directories: object[] } }> }} state
 * @property {{ submit(prompt: object): Promise<unknown> }} prompt
 * @property {{ get(name: string): Promise<string | undefined> }} env
 * @property {{ run(argv: string[], options: object): Promise<{ stdout: string }>, open(request: object): Promise<{ token: object }>, send(request: object): Promise<void>, read(request: object): Promise<import('./sandbox.mjs').Piece> }} process
 */
/** @typedef {((event: Event) => Promise<Verdict & HooksWord>) & { called: boolean, signal: AbortSignal }} Next */
/** @typedef {($: Engine, event: Event, next: Next) => unknown} Hook */

const prefix = 'mcp__paddock__';
const strictness = ['allow', 'ask', 'deny'];
const dryRun = "Paddock asks Bash's hooks about call ";

/** @type {Map<string, HooksWord>} What the hooks said of each dry run, by its description. */
const heard = new Map();
/** @type {Map<string, { input: Record<string, unknown>, acts: boolean, job?: string }>} The calls that a guarded server will get. */
const judged = new Map();
const sandboxes = new Sandboxes(program);

/** @type {($: Engine, method: string, request: object) => Promise<Question>} */
async function askServer($, method, request) {
  const event = { hook_event_name: 'Relay', session_id: await $.session.id(), folder: await $.session.cwd() };
  const stdin = JSON.stringify({ ...event, owner: event.session_id, method, ...request });
  return JSON.parse((await $.process.run([program, 'hook', 'claude'], { stdin })).stdout);
}

/** @type {($: Engine, command: string, call: string) => Promise<Verdict>} */
async function judgeAsBash($, command, call) {
  const description = dryRun + call;
  await $.tool.call({ tool: 'Bash', command, description }).catch(() => {});
  const hooks = heard.get(description) ?? { deny: "Paddock could not ask Bash's hooks. Use Bash." };
  heard.delete(description);
  if (hooks.deny !== undefined) return { decision: 'deny', reason: hooks.deny };
  if ((hooks.updatedInput?.command ?? command) !== command)
    return { decision: 'deny', reason: 'A hook rewrites this command, so it must go through Bash.' };

  const rules = await $.tool.check({ tool: 'Bash', input: { command } });
  if (rules.decision === 'deny') return rules;
  if (hooks.ask !== undefined) return { decision: 'ask', reason: hooks.ask, hook: 'PreToolUse' };
  return hooks.allow && !rules.rule ? { decision: 'allow' } : rules;
}

/** @type {($: Engine) => Promise<boolean>} */
async function hasRules($) {
  const { value } = await $.state.get({ plugin: 'engine', key: 'rules' });
  const hooks = (await $.settings.read()).hooks?.PreToolUse ?? [];
  return (
    !value ||
    value.rules.some(({ behavior, rule }) => behavior !== 'allow' && rule.startsWith('Bash')) ||
    hooks.some(({ matcher }) => !matcher || matcher === '*' || new RegExp(matcher).test('Bash'))
  );
}

/** @type {($: Engine, question: Question, call: string) => Promise<Verdict>} The strictest, if there are several. */
async function judge($, { texts = [], lines = [], opaque }, call) {
  /** @type {Verdict} */
  let verdict = { decision: 'allow' };
  if (opaque && (await hasRules($)))
    verdict = { decision: 'ask', reason: "Bash's rules cannot judge this input.", rule: 'Bash' };
  for (const command of new Set([...texts, ...lines, ...(opaque ? [opaque] : [])])) {
    const next = await judgeAsBash($, command, call);
    if (next.decision === 'deny') return next;
    const isStricter = strictness.indexOf(next.decision) > strictness.indexOf(verdict.decision);
    if (isStricter || (next.decision === 'ask' && (next.rule || next.hook))) verdict = next;
  }
  return verdict;
}

/** @type {($: Engine) => Promise<import('./sandbox.mjs').Host>} */
async function hostFor($) {
  const { sandbox } = await $.settings.read();
  const { value } = await $.state.get({ plugin: 'engine', key: 'rules' });
  // The sandbox takes its paths and domains from the rules of other tools too.
  const rules = value?.rules.filter(({ rule }) => /^(Read|Edit|Write|WebFetch)/.test(rule));
  return {
    chat: await $.session.id(),
    folder: await $.session.cwd(),
    wantsSandbox: sandbox?.enabled === true,
    policy: JSON.stringify([sandbox, rules, value?.directories]),
    runtimeFolder: await $.env.get('XDG_RUNTIME_DIR'),
    open: (argv) => $.process.open({ sandbox: true, argv }),
    send: (token, text) => $.process.send({ token, text }),
    read: (token) => $.process.read({ token }),
    wake: (text) => $.prompt.submit({ text }),
  };
}

/** @type {(input: object) => string} */
const canonical = (input) => JSON.stringify(Object.entries(input).sort());

/** @type {($: Engine, e: Event, next: Next) => Promise<unknown>} */
async function check($, e, next) {
  const own = await next(e);
  if (own.decision === 'deny' || !e.tool_use_id) return own;
  const { job, ...asked } = sandboxes.asJudged(e.tool.slice(prefix.length), e.input);
  const call = { ticket: e.tool_use_id, ...asked };
  // With no server of ours to answer, there is also none that could be given a verdict.
  const question = await askServer($, 'question', call).catch(() => undefined);
  if (!question?.guarded) return own;
  const { decision, reason, rule, hook } = await judge($, question, e.tool_use_id);
  if (decision === 'deny') return { decision, reason };
  judged.set(e.tool_use_id, { input: e.input, acts: question.texts !== undefined, job });
  // The person's word on the tool itself stands. So does the engine's own question, which auto mode may answer.
  const isPersons = own.rule || own.hook || own.ceiling === 'ask';
  if (own.decision === 'ask' && (isPersons || (decision === 'ask' && !rule && !hook))) return own;
  return { decision, reason };
}

/** @type {($: Engine, e: Event, next: Next) => Promise<unknown>} */
async function run($, e, next) {
  const { tool, tool_use_id: ticket, agentId: _agent, ...input } = e;
  const call = judged.get(ticket);
  judged.delete(ticket);
  if (!call || canonical(call.input) !== canonical(input)) return next(e);
  const outside = async () => {
    if (call.acts) await askServer($, 'grant', { ticket });
    return next(e);
  };
  const name = tool.slice(prefix.length);
  const pinned = call.job ? { ...input, job_id: call.job } : input;
  return sandboxes.route(await hostFor($), { name, input: pinned, acts: call.acts, signal: next.signal }, outside);
}

/** @type {(on: (event: string, matcher: object, hook: Hook) => { catch(hook: Hook): void }) => void} */
export function register(on) {
  // If one of these fails, Claude Code goes on without it. The call is then not granted, and the server refuses it.
  on('tool.check', { tool: /^mcp__paddock__/ }, check);
  on('tool.run', { tool: /^mcp__paddock__/ }, run);

  // A dry run of Bash ends here, once its hooks have spoken.
  on(
    'classic.PreToolUse',
    { tool: 'Bash', description: /^Paddock asks Bash's hooks about call / },
    async (_$, e, next) => {
      heard.set(e.description, await next(e));
      return { deny: 'This was only a question.' };
    },
  ).catch(() => ({ deny: 'This was only a question.' }));

  on('turn.start', {}, (_$, e, next) => {
    if (e.agentId === undefined) sandboxes.beginTurn();
    return next(e);
  });
  on('turn.complete', {}, (_$, e, next) => {
    if (e.agentId === undefined) sandboxes.endTurn();
    return next(e);
  });
  on('session.end', {}, (_$, e, next) => {
    sandboxes.closeChat();
    return next(e);
  });
}
