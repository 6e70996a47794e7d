// Watches one engine: its tensors, scopes and kernels.
'use strict';

const { BackendWatch } = require('./backend');
const { stateOf } = require('./generations');
const { Kernel } = require('./kernel');

const MAX_SCOPE_NAMES = 16;

/**
 * @typedef {object} Buffer
 * @property {number} id
 * @property {string} device where it is now
 * @property {Set<Noted>} users
 *
 * @typedef {object} Noted a tensor that the sink has been told of
 * @property {number} id
 * @property {Buffer} buffer
 * @property {{ dtype: string, shape: number[], bytes: number }} layout
 * @property {import('./stacks').Mark} mark
 * @property {boolean} kept
 */

class EngineWatch {
  /**
   * @param {import('./hook').Hook} hook
   * @param {any} engine
   * @param {import('./generations').Generation} generation
   */
  constructor(hook, engine, generation) {
    this.hook = hook;
    this.sink = hook.sink;
    this.engine = engine;
    this.generation = generation;
    // Weak, so that the collector still frees what it would have freed.
    /** @type {WeakMap<object, Noted | null>} null once it has been disposed of */
    this.tensors = new WeakMap();
    /** @type {WeakMap<object, import('./stacks').Mark>} To assign is to dispose and track anew. */
    this.variables = new WeakMap();
    /** @type {WeakMap<object, Buffer>} by data id */
    this.buffers = new WeakMap();
    /** @type {WeakSet<object>} the data ids of results that were never computed */
    this.uncomputed = new WeakSet();
    /** @type {Set<number>} */
    this.live = new Set();
    /** The engine's count less ours: it may have begun before us, or have been made to miscount. */
    this.unseen = this.count();
    /** @type {string[]} the name of each open tidy, if it has one */
    this.scopes = [];
    /** @type {Kernel | null} */
    this.kernel = null;
    this.moving = 0;
    /** In 1.x, disposing of a complex tensor disposes of its parts, between two counts. */
    this.disposing = 0;
  }

  /** @returns {number} */
  count() {
    return stateOf(this.engine).numTensors;
  }

  attach() {
    const { hook, engine, generation } = this;
    hook.observe(engine, generation.track, {
      before: () => this.count(),
      after: ([tensor], { threw }, count) => this.tracked(tensor, threw, count),
    });
    hook.observe(engine, 'disposeTensor', {
      before: () => {
        this.disposing++;
        return this.count();
      },
      after: ([tensor], _, count) => {
        this.disposing--;
        this.disposed(tensor, count);
      },
    });
    hook.observe(engine, 'keep', { after: ([tensor]) => this.keep(this.tensors.get(tensor)) });
    hook.observe(engine, 'tidy', {
      before: ([name, body]) => this.scopes.push(body && typeof name === 'string' ? name : ''),
      after: () => {
        this.scopes.pop();
        if (this.scopes.length === 0 && !this.kernel) hook.tellReserves();
      },
    });
    hook.observe(engine, generation.run, {
      before: (parameters) => {
        const name = generation.kernelName(engine, parameters);
        return name && this.beginKernel(name, generation.kernelInputs(parameters));
      },
      after: (_, outcome, kernel) => kernel && this.endKernel(kernel, outcome),
    });
    for (const name of ['read', 'readSync', 'readToGPU']) {
      hook.observe(engine, name, {
        before: ([dataId]) => this.checkRead(dataId),
        after: () => this.kernel || hook.tellReserves(),
      });
    }
    hook.observe(engine, 'moveData', {
      before: () => this.moving++,
      after: (parameters) => {
        this.moving--;
        const dataId = parameters.at(-1);
        this.move(dataId, this.backendOf(dataId).device);
      },
    });
    hook.observe(engine, 'reset', { after: () => this.forgetAll() });
  }

  /** The current backend. Asking the engine for it could make the engine choose one. */
  backend() {
    const { engine } = this;
    if ('backendInstance' in engine && !engine.backendInstance) return null;
    return BackendWatch.of(this, engine.backendInstance ?? engine.backend);
  }

  backendOf(dataId) {
    const backend = stateOf(this.engine).tensorInfo?.get(dataId)?.backend;
    return BackendWatch.of(this, backend ?? this.engine.backend);
  }

  /**
   * @param {{ device: string, dtype?: string, shape?: number[], bytes?: number }} what
   * @param {import('./stacks').Mark} [mark]
   * @returns {import('../types').Request}
   */
  describe({ device, dtype = '', shape = [], bytes = 0 }, mark) {
    const stack = this.hook.stacks.idOf(mark);
    const scope = this.scopes.filter(Boolean).slice(0, MAX_SCOPE_NAMES).join('/');
    return [device, dtype, [...shape], bytes, stack, this.kernel?.name ?? '', scope];
  }

  /** @returns {Buffer} */
  bufferOf(dataId, device) {
    let buffer = this.buffers.get(dataId);
    if (!buffer) {
      buffer = { id: this.hook.newId(), device, users: new Set() };
      this.buffers.set(dataId, buffer);
    }
    return buffer;
  }

  tracked(tensor, threw, countBefore) {
    if (threw) {
      this.unseen += this.count() - countBefore;
      return;
    }
    const { dataId, dtype, shape } = tensor;
    const backend = this.backendOf(dataId);
    const buffer = this.bufferOf(dataId, backend.device);
    const bytes = dtype === 'string' ? backend.stringBytes(dataId) : 0;
    const layout = { dtype, shape, bytes };
    const isVariable = typeof tensor.assign === 'function';
    const mark = this.variables.get(tensor) ?? this.hook.stacks.mark();
    if (isVariable) this.variables.set(tensor, mark);
    const request = this.describe({ device: buffer.device, ...layout }, mark);
    const noted = { id: this.hook.newId(), buffer, layout, mark, kept: false };
    this.tensors.set(tensor, noted);
    this.live.add(noted.id);
    buffer.users.add(noted);
    this.sink.add(request, noted.id, buffer.id, (isVariable && tensor.name) || '', false);
    if (isVariable) this.keep(noted);
    this.checkCount();
  }

  disposed(tensor, countBefore) {
    if (this.count() === countBefore) return;
    const noted = this.tensors.get(tensor);
    if (noted) {
      this.tensors.set(tensor, null);
      this.live.delete(noted.id);
      noted.buffer.users.delete(noted);
      this.sink.release(noted.id);
    } else {
      this.unseen--;
      if (noted === null) this.sink.misuse(0, this.hook.stacks.idOf(), 'double-dispose');
    }
    if (!this.disposing) this.checkCount();
  }

  checkCount() {
    const ours = this.live.size + this.unseen;
    if (ours === this.count()) return;
    this.hook.lose(`tf.memory() counts ${this.count()} tensors where the hook saw ${ours}`);
  }

  /** @param {Noted | null | undefined} noted */
  keep(noted) {
    if (!noted || noted.kept) return;
    noted.kept = true;
    this.sink.keep(noted.id);
  }

  move(dataId, device) {
    const buffer = this.buffers.get(dataId);
    if (!buffer || buffer.device === device) return;
    buffer.device = device;
    const [user] = buffer.users;
    if (user) this.sink.move(user.id, device);
  }

  checkRead(dataId) {
    if (!this.uncomputed.has(dataId)) return;
    const [user] = this.buffers.get(dataId)?.users ?? [];
    this.sink.misuse(user?.id ?? 0, this.hook.stacks.idOf(), 'compile-only');
  }

  beginKernel(name, inputs) {
    this.backend();
    return (this.kernel = new Kernel(this, name, inputs));
  }

  /**
   * @param {Kernel} kernel
   * @param {import('./hook').Outcome} outcome
   */
  endKernel(kernel, outcome) {
    try {
      kernel.end(outcome);
    } finally {
      this.kernel = kernel.outer;
    }
  }

  forgetAll() {
    for (const id of this.live) this.sink.release(id);
    this.live.clear();
    this.tensors = new WeakMap();
    this.unseen = this.count();
  }
}

module.exports = { EngineWatch };
