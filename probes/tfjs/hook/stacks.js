// JavaScript stacks. Taking one is cheap and reading it is not, so a stack is first only a mark.
'use strict';

const { isLibrary } = require('./library');

const MAX_FRAMES = 160;
const MAX_ORIGINS = 16;
const COLUMNS = 2 ** 28;
const ALLOCATOR = /(^|\.)(write|move|make(Output|Tensor\w*))$/;

/**
 * @typedef {{ user: boolean, raw: import('../types').RawFrame }} KnownFrame
 * @typedef {{ id: number, callers: Map<KnownFrame | null, Branch> }} Branch
 *
 * @typedef {object} Mark
 * @property {Error | null} error until the frames have been read
 * @property {KnownFrame[]} frames
 * @property {Mark | null} origin where the promise was made that this code continues
 * @property {number} origins the length of that chain
 */

const callSites = (_, sites) => sites;

class Stacks {
  /**
   * @param {import('../types').Sink} sink
   * @param {string} ownPrefix how the URLs of the hook's scripts start
   */
  constructor(sink, ownPrefix) {
    this.sink = sink;
    this.ownPrefix = ownPrefix;
    /** @type {Map<string, { user: boolean, frames: Map<number, KnownFrame> }>} */
    this.scripts = new Map();
    this.lastId = 0;
    /** @type {Branch} */
    this.tree = { id: 0, callers: new Map() };
    /** @type {Mark | null} The host sets it while a promise's reaction runs. */
    this.origin = null;
  }

  /** @returns {Mark} */
  mark() {
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = MAX_FRAMES;
    const error = new Error();
    Error.stackTraceLimit = limit;
    // An endless loop of awaits must not make an endless chain.
    if (this.origin && this.origin.origins >= MAX_ORIGINS) this.origin = this.ofUser(this.origin);
    const origins = this.origin ? this.origin.origins + 1 : 0;
    return { error, frames: [], origin: this.origin, origins };
  }

  /**
   * The stack's number, which the sink has been told of. An async function loses its callers at its
   * first await, and is still the same loop: so the inner part of a known stack is that stack.
   */
  idOf(mark = this.mark()) {
    const origin = this.ofUser(mark);
    const frames = origin && origin !== mark ? [...mark.frames, ...origin.frames] : mark.frames;
    const unused = this.lastId + 1;
    let node = this.tree;
    for (const frame of frames.length > 0 ? frames : [null]) {
      let caller = node.callers.get(frame);
      if (!caller) node.callers.set(frame, (caller = { id: unused, callers: new Map() }));
      node = caller;
    }
    if (node.id === unused) {
      const raw = frames.map((frame) => frame.raw);
      this.sink.stack(++this.lastId, raw);
    }
    return node.id;
  }

  /**
   * Cuts from a mark, taken inside the kernel that is now ending, the engine's way of allocating.
   * It then starts in the user's code if the kernel is theirs, and otherwise in the engine's kernel.
   * @param {Mark} mark
   * @returns {Mark}
   */
  insideKernel(mark) {
    const frames = this.read(mark);
    const depth = Math.max(frames.length - this.read(this.mark()).length, 0);
    const own = frames.slice(0, depth).filter((frame) => !ALLOCATOR.test(frame.raw[0]));
    const first = own.find((frame) => frame.user) ?? own[0];
    return { ...mark, frames: frames.slice(Math.max(frames.indexOf(first), 0)) };
  }

  /** The script that called the hook. */
  caller() {
    return this.read(this.mark())[0]?.raw[1] ?? '';
  }

  /** Code in this script does not stand for the user's, when an origin is looked for. */
  setLibrary(url) {
    const script = this.scriptOf(url);
    script.user = false;
    for (const frame of script.frames.values()) frame.user = false;
  }

  /**
   * The nearest mark with a frame of the user's. What lies between, and beyond, is let go.
   * @param {Mark} mark
   */
  ofUser(mark) {
    /** @type {Mark | null} */
    let found = mark;
    while (found && !this.read(found).some((frame) => frame.user)) found = found.origin;
    Object.assign(mark, { origin: found, origins: 1 });
    if (found) Object.assign(found, { origin: null, origins: 0 });
    return found;
  }

  /** @param {Mark} mark */
  read(mark) {
    if (!mark.error) return mark.frames;
    const prepare = Error.prepareStackTrace;
    Error.prepareStackTrace = callSites;
    /** @type {any} */
    let sites;
    try {
      sites = mark.error.stack;
    } finally {
      Error.prepareStackTrace = prepare;
    }
    mark.error = null;
    // V8 gives a text to whoever asks from inside the program's own prepareStackTrace.
    for (const site of Array.isArray(sites) ? sites : []) {
      const frame = this.frameOf(site);
      if (frame) mark.frames.push(frame);
    }
    return mark.frames;
  }

  scriptOf(url) {
    let script = this.scripts.get(url);
    if (!script) this.scripts.set(url, (script = { user: !isLibrary(url), frames: new Map() }));
    return script;
  }

  frameOf(site) {
    const line = site.getLineNumber();
    const url = site.getScriptNameOrSourceURL() || '<anonymous>';
    // How Node's event loop got here differs from one turn to the next.
    if (!line || url.startsWith(this.ownPrefix) || url.startsWith('node:internal/')) return null;
    const script = this.scriptOf(url);
    const column = site.getColumnNumber() ?? 0;
    let frame = script.frames.get(line * COLUMNS + column);
    if (!frame) {
      const name = site.getFunctionName() ?? '';
      const startLine = site.getEnclosingLineNumber() ?? 0;
      const startColumn = site.getEnclosingColumnNumber() ?? 0;
      frame = {
        user: script.user,
        raw: [name, url, line, column, startLine, startColumn],
      };
      script.frames.set(line * COLUMNS + column, frame);
    }
    return frame;
  }
}

module.exports = { Stacks };
