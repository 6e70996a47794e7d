// The hook: one for each realm that has an engine. It only observes, and never throws at the
// program. This folder also runs in pages and their workers, so it uses nothing of Node's.
'use strict';

const { EngineWatch } = require('./engine');
const { generationOf } = require('./generations');
const { later } = require('./later');
const { Stacks } = require('./stacks');

/**
 * What to do around a method. `after` runs even if the method throws, and gets what `before` gave.
 * @typedef {object} Advice
 * @property {(parameters: any[]) => any} [before]
 * @property {(parameters: any[], outcome: Outcome, noted: any) => void} [after]
 *
 * @typedef {{ result?: any, threw: boolean, error?: any }} Outcome
 */

class Hook {
  /**
   * @param {import('../types').Sink} sink
   * @param {import('../types').Host} host
   */
  constructor(sink, host) {
    this.sink = sink;
    this.stacks = new Stacks(sink, host);
    this.lastId = 0;
    this.lost = false;
    /** @type {unknown} the latest exception that was a refusal of memory */
    this.explained = null;
    this.engines = new WeakSet();
    this.backends = new WeakMap();
    /** @type {Map<number, [device: string, bytes: number]>} by pool, until they are told */
    this.reserves = new Map();
    /** @type {EngineWatch | null} that of the latest engine */
    this.watch = null;
    host.onUncaught((error) => this.guard(() => this.watch?.explain(error)));
  }

  newId() {
    return ++this.lastId;
  }

  /**
   * A model's first run extends the pool in every kernel, and that is one extension, not a trend.
   * So it is told when a piece of work ends: at a read, an outermost tidy or the script's next wait.
   */
  setReserve(pool, device, bytes) {
    if (this.reserves.size === 0) later(() => this.guard(() => this.tellReserves()));
    this.reserves.set(pool, [device, bytes]);
  }

  tellReserves() {
    for (const [pool, [device, bytes]] of this.reserves) this.sink.reserve(pool, device, bytes);
    this.reserves.clear();
  }

  /** Marks the evidence as incomplete. */
  lose(detail) {
    if (this.lost) return;
    this.lost = true;
    this.sink.lose(detail);
  }

  /**
   * @template T
   * @param {() => T} work
   */
  guard(work) {
    try {
      return work();
    } catch (error) {
      this.failed(error);
      return undefined;
    }
  }

  failed(error) {
    try {
      this.lose(`the hook failed: ${error}`);
    } catch {
      // The stack is probably full. The next count that differs will say so.
      this.lost = false;
    }
  }

  /**
   * Does nothing where `object` has no such method.
   * @param {any} object
   * @param {string} name
   * @param {Advice} advice
   */
  observe(object, name, { before, after }) {
    const method = object?.[name];
    if (typeof method !== 'function') return;
    const hook = this;
    /** @this {any} */
    function observed(...parameters) {
      // Not through `guard`: its frames would be in every stack that is taken.
      let noted;
      try {
        noted = before?.(parameters);
      } catch (error) {
        hook.failed(error);
      }
      /** @type {Outcome} */
      const outcome = { result: undefined, threw: false, error: undefined };
      try {
        return (outcome.result = Reflect.apply(method, this, parameters));
      } catch (error) {
        Object.assign(outcome, { threw: true, error });
        throw error;
      } finally {
        try {
          after?.(parameters, outcome, noted);
        } catch (error) {
          hook.failed(error);
        }
      }
    }
    Object.defineProperty(object, name, { value: observed, configurable: true, writable: true });
  }

  /**
   * @param {any} engine
   * @param {string} [url] of its script; by default, the one that is running
   */
  watchEngine(engine, url) {
    this.guard(() => {
      if (this.engines.has(engine)) return;
      this.engines.add(engine);
      const script = url ?? this.stacks.caller();
      const generation = generationOf(engine);
      this.sink.bundle(script);
      this.sink.engine(Boolean(generation), script, '');
      if (generation) (this.watch = new EngineWatch(this, engine, generation)).attach();
    });
  }

  /** Before 1.1, the environment makes a new engine each time that a backend is chosen. */
  watchEnvironment(environment) {
    this.guard(() => {
      const url = this.stacks.caller();
      let engine = environment.globalEngine;
      Object.defineProperty(environment, 'globalEngine', {
        configurable: true,
        enumerable: true,
        get: () => engine,
        set: (value) => {
          engine = value;
          if (engine) this.watchEngine(engine, url);
        },
      });
      if (engine) this.watchEngine(engine, url);
    });
  }
}

module.exports = { Hook };
