// Our screen against an independent emulator. docs/internals/screen.md lists where they differ on purpose.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import headless from '@xterm/headless';
import { paddock, tempFolder } from './support/harness.js';

const seeds = Number(process.env.PADDOCK_SCREEN_SEEDS ?? 100);

// A session is a list of steps: first a size, then output or further sizes.
const isSize = (step) => step.cols !== undefined;

/** For each session, what our screen holds after each step. */
function ourScreens(sessions) {
  const encode = (step, index) =>
    isSize(step)
      ? [`${index === 0 ? 'new' : 'resize'} ${step.cols} ${step.rows}\n`]
      : [`feed ${Buffer.byteLength(step)}\n`, step];
  const files = ['steps', 'results'].map((name) => path.join(tempFolder(), name));
  const parts = sessions.flatMap((steps) => steps.flatMap(encode));
  fs.writeFileSync(files[0], Buffer.concat(parts.map((part) => Buffer.from(part))));
  execFileSync(path.join(path.dirname(paddock), 'paddock-test-screen'), files);
  // A repaint may end inside a character, so it stays bytes.
  const results = fs.readFileSync(files[1], 'latin1').split('\0').values();
  const bytes = () => Buffer.from(results.next().value, 'latin1');
  const next = () => {
    const [text, scrollback, row, col, replies] = Array.from({ length: 5 }, () => bytes().toString());
    return { text, scrollback, row: Number(row), col: Number(col), replies, repaint: bytes() };
  };
  return sessions.map((steps) => steps.map(next));
}

class Peer {
  #terminal;
  #replies = '';

  constructor(size) {
    const options = { scrollback: 10_000, reflowCursorLine: true, allowProposedApi: true, logLevel: 'off' };
    this.#terminal = new headless.Terminal({ ...size, ...options });
    this.#terminal.onData((reply) => (this.#replies += reply));
  }

  /** Resolves to what `look` returns after each step. One write at a time would wait for a timer each. */
  play(steps, look) {
    const run = (step, index) => (resolve) =>
      this.#terminal.write(isSize(step) ? '' : step, () => {
        if (isSize(step)) this.#terminal.resize(step.cols, step.rows);
        resolve(look(this, index));
      });
    return Promise.all(steps.map((step, index) => new Promise(run(step, index))));
  }

  screen() {
    const { active, normal } = this.#terminal.buffer;
    const { cols, rows } = this.#terminal;
    const lines = (buffer, from, count) =>
      Array.from({ length: count }, (_, row) => buffer.getLine(from + row).translateToString(false, 0, cols))
        .map((line) => `${line.replace(/ +$/, '')}\n`)
        .join('');
    const replies = this.#replies;
    this.#replies = '';
    return {
      text: lines(active, active.baseY, rows),
      scrollback: lines(normal, 0, normal.baseY),
      row: active.cursorY,
      col: Math.min(active.cursorX, cols - 1),
      replies,
    };
  }

  /** Each cell with its colours and attributes, the cursor and the modes. */
  picture() {
    const { active } = this.#terminal.buffer;
    const flags = ['Bold', 'Dim', 'Italic', 'Underline', 'Blink', 'Inverse', 'Invisible', 'Strikethrough'];
    const describe = (cell) => {
      if (cell.getWidth() === 0) return '';
      if (cell.isAttributeDefault()) return cell.getChars() || ' ';
      const colours = [cell.getFgColorMode(), cell.getFgColor(), cell.getBgColorMode(), cell.getBgColor()];
      const style = `${colours},${flags.filter((flag) => cell[`is${flag}`]())}`;
      return `${cell.getChars() || ' '}${style === '0,-1,0,-1,' ? '' : `<${style}>`}`;
    };
    const rows = Array.from({ length: this.#terminal.rows }, (_, row) => {
      const line = active.getLine(active.baseY + row);
      return Array.from({ length: this.#terminal.cols }, (_, col) => describe(line.getCell(col))).join('');
    });
    return { rows, cursor: [active.cursorY, active.cursorX], type: active.type, modes: this.#terminal.modes };
  }
}

function assertSame(ours, theirs, steps) {
  try {
    assert.deepEqual(ours, theirs);
  } catch (error) {
    const shown = steps.map((step) => (isSize(step) ? step : step.toString()));
    assert.fail(`after ${JSON.stringify(shown).slice(-1500)}\n${error.message}`);
  }
}

/**
 * After each step, `view` of both screens must be equal. Colours and modes are compared through our repaint:
 * a second peer that is given only that must look like the first.
 */
async function compare(sessions, { view, repaintEvery = Infinity }) {
  const screens = ourScreens(sessions);
  for (const [number, steps] of sessions.entries()) {
    const repaints = (index) => (index + 1) % repaintEvery === 0;
    const seen = await new Peer(steps[0]).play(steps, (peer, index) => ({
      screen: peer.screen(),
      picture: repaints(index) && peer.picture(),
    }));
    const chosen = screens[number].filter((_, index) => repaints(index)).map(({ repaint }) => repaint);
    const repainted = await new Peer(steps[0]).play(chosen, (peer) => peer.picture());
    for (const [index, { screen, picture }] of seen.entries()) {
      assertSame(view(screens[number][index]), view(screen), steps.slice(0, index + 1));
      if (picture) assertSame(repainted.shift(), picture, steps.slice(0, index + 1));
    }
  }
}

const withoutReplies = ({ text, scrollback, row, col }) => ({ text, scrollback, row, col });

const landmarks = { vi: 'new 漢字 text', less: 'line 120', top: '%CPU', python: 'ZeroDivisionError', progress: '100% |██' };
for (const [name, landmark] of Object.entries(landmarks)) {
  test(`a recording of ${name} gives the same screens`, async () => {
    const recording = fs.readFileSync(new URL(`../screen/recordings/${name}.vt`, import.meta.url));
    const steps = [{ cols: 80, rows: 24 }];
    for (let at = 0; at < recording.length; at += 31) steps.push(recording.subarray(at, at + 31));
    assert.ok(ourScreens([steps])[0].some(({ text }) => text.includes(landmark)));
    await compare([steps], { view: withoutReplies, repaintEvery: 8 });
  });
}

class Dice {
  constructor(seed) {
    this.state = seed;
  }

  from(low, high) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return low + Math.floor((this.state / 2 ** 32) * (high - low + 1));
  }

  among(choices) {
    return choices[this.from(0, choices.length - 1)];
  }

  size() {
    return { cols: this.from(4, 24), rows: this.from(2, 8) };
  }
}

/** Each of the `kinds` makes a step from the dice and the first size. */
function randomSessions(kinds) {
  return Array.from({ length: seeds }, (_, seed) => {
    const dice = new Dice(Math.imul(seed, 2654435761));
    const size = dice.size();
    return [size, ...Array.from({ length: 59 }, () => dice.among(kinds)(dice, size))];
  });
}

const csi = (body) => `\x1b[${body}`;
const oneOf = (...choices) => (dice) => dice.among(choices);
const counted = (finals) => (dice) => csi(dice.among(['', 0, 1, 2, 3, 7, 99]) + dice.among(finals));
const words = oneOf('a', 'word ', 'lqqk', 'cafe\u0301', 'ü€', 'a line that is longer than any of the screens');
const wideWords = oneOf('漢', '漢字かな', 'a字', 'か\u3099');
const lines = (dice) => Array.from({ length: dice.from(1, 20) }, (_, number) => `line ${number}\r\n`).join('');
const styles = (dice) =>
  csi(`${dice.among([0, 0, 1, 2, 3, 4, 5, 7, 8, 9, 22, 24, 27, 31, 39, 42, 49, 95, 103, '38;5;99', '48;2;1;2;3'])}m`);
const place = (dice, { cols, rows }) => csi(`${dice.from(0, rows + 1)};${dice.from(0, cols + 1)}H`);
const region = (dice, { rows }) => csi(`${dice.from(0, rows)};${dice.from(0, rows + 1)}r`);
// The peer throws if the screen is erased up to its last cell.
const erase = (dice) => dice.among([csi('J'), `${csi('2G')}${csi('1J')}`, csi('2J'), csi('K'), csi('1K'), csi('2K')]);
const controls = oneOf('\r', '\n', '\r\n', '\b', '\t', '\v', '\x1bD', '\x1bE', '\x1bM');

test('random editing gives the same screens, colours and cursor reports', async () => {
  const kinds = [
    ...[words, words, words, lines, styles, place, region, erase, controls, controls],
    counted('ABCDEFG`ade'),
    counted('@PXLM'),
    counted('I'),
    (dice) => csi('49m') + counted('T')(dice),
    (dice) => `\b${counted('Z')(dice)}`,
    (dice) => `x${csi(`${dice.from(0, 4)}b`)}`,
    (dice) => csi(dice.among(['4', '20', '?1', '?7', '?2004']) + dice.among('hl')),
    (dice) => `\r${csi(`${dice.from(0, 3)}C`)}${dice.among(['\x1bH', csi('g'), csi('3g'), csi('6n'), csi('5n')])}`,
    (dice, size) => `\r\x1b7${place(dice, size)}${styles(dice)}x\x1b8`,
    oneOf('\x1b(0lqwk\x1b(B', '\x1b)0\x0exnj\x0f', '\x1b]0;title\x07', '\x1bPdata\x1b\\', csi('3J')),
    () => csi('?2004l') + csi('!p'),
  ];
  await compare(randomSessions(kinds), { view: ({ repaint, ...rest }) => rest, repaintEvery: 10 });
});

test('random wide text gives the same screens', async () => {
  const kinds = [words, wideWords, wideWords, wideWords, place, erase, controls, counted('CDG'), counted('@PXLM')];
  await compare(randomSessions(kinds), { view: withoutReplies });
});

test('random drawing on the alternate screen gives the same screens', async () => {
  const inRegion = (dice, size) => `${csi('?6h')}${place(dice, size)}x${csi('?6l')}`;
  const visit = (dice, size) =>
    [csi('?1049h'), ...[words, region, lines, inRegion, counted('STLM')].map((kind) => kind(dice, size))].join('');
  const kinds = [(dice, size) => `${csi('r')}${csi('?1049l')}\r${words(dice)}\r${visit(dice, size)}`];
  await compare(randomSessions(kinds), { view: withoutReplies, repaintEvery: 10 });
});

test('random resizes break the same lines in the same places', async () => {
  // The peer mixes up combining marks when it reflows.
  const word = (dice) => dice.among([words, wideWords])(dice).normalize();
  const line = (dice) => `${Array.from({ length: dice.from(0, 6) }, () => word(dice)).join('')}.\r\n`;
  const view = ({ scrollback, text }) => (scrollback + text).trimEnd();
  await compare(randomSessions([line, line, (dice) => dice.size()]), { view });
});
