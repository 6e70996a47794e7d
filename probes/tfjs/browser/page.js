// Starts the hook in a page, a frame or a worker, before any script of the page's.
'use strict';

const { Hook } = require('../hook/hook');
const { later } = require('../hook/later');
const { trapEngines } = require('../hook/trap');
const { BINDING, EVENTS, HOOK_URL } = require('./protocol');

const MAX_BATCH = 512;

/** @type {any} */
const realm = globalThis;
const { stringify } = JSON;

/**
 * Events leave when the current task's script ends, so a tab that crashes has lost few of them.
 * @param {(batch: string) => void} send
 * @returns {import('../types').Sink}
 */
function makeSink(send) {
  let batch = [];
  const flush = () => {
    const full = batch;
    batch = [];
    if (full.length > 0) send(stringify(full));
  };
  const post = (...event) => {
    if (batch.push(event) === 1) later(flush);
    if (batch.length >= MAX_BATCH) flush();
  };
  /** @type {any} */
  const sink = {};
  for (const name of EVENTS) sink[name] = post.bind(null, name);
  // A script that defines `tf` has done so only once it has ended.
  sink.engine = (recognised, url) => {
    later(() => post('engine', recognised, url, String(realm.tf?.version_core ?? '')));
  };
  return sink;
}

/**
 * V8's own stacks follow `await`. This follows `then`, which is what older builds compile it to.
 * @param {Hook} hook
 */
function followPromises(hook) {
  const { stacks } = hook;
  const { then } = Promise.prototype;
  const continuing = (origin, reaction) => {
    if (typeof reaction !== 'function') return reaction;
    return (value) => {
      stacks.origin = origin;
      try {
        return reaction(value);
      } finally {
        stacks.origin = null;
      }
    };
  };
  const replacement = {
    then(fulfilled, rejected) {
      const origin = hook.guard(() => stacks.mark()) ?? null;
      return then.call(this, continuing(origin, fulfilled), continuing(origin, rejected));
    },
  };
  Reflect.set(Promise.prototype, 'then', replacement.then);
}

function start() {
  const send = realm[BINDING];
  if (!send) return;
  delete realm[BINDING];
  /** @type {Hook | undefined} */
  let hook;
  const getHook = () => {
    if (!hook) followPromises((hook = new Hook(makeSink(send), HOOK_URL)));
    return hook;
  };
  const inWindow = realm.window === realm;
  // Playwright and Puppeteer let a worker start without waiting for us.
  const missed = inWindow ? 0 : realm._tfengine?.state?.numTensors;
  if (missed) getHook().lose(`a worker had made ${missed} tensors before it could be watched`);
  // Outside a window, an engine may take a bundler's stand-in for the global object.
  trapEngines(inWindow || '_tfengine' in realm ? realm : Object.prototype, [realm], {
    engine: (engine) => getHook().watchEngine(engine),
    environment: (environment) => getHook().watchEnvironment(environment),
  });
}

start();
