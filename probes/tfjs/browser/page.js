// Starts the hook in a page, a frame or a worker, before any script of the page's.
'use strict';

const { Hook } = require('../hook/hook');
const { later } = require('../hook/later');
const { isKnownBundle, isLibrary } = require('../hook/library');
const { trapEngines } = require('../hook/trap');
const { BINDING, ERRORS, EVENTS, HOOK_URL } = require('./protocol');

const MAX_BATCH = 512;
const KEPT_ERRORS = 4096;

/** @type {any} */
const realm = globalThis;
const { stringify } = JSON;
const { toString } = Function.prototype;

/**
 * Events leave when the current task's script ends, so a tab that crashes has lost few of them.
 * @param {(batch: string) => void} send
 * @param {Set<string>} bundles it adds to them
 * @returns {import('../types').Sink}
 */
function makeSink(send, bundles) {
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
  sink.bundle = (url) => {
    bundles.add(url);
    post('bundle', url);
  };
  // A script that defines `tf` has done so only once it has ended.
  sink.engine = (recognised, url) => {
    later(() => post('engine', recognised, url, String(realm.tf?.version_core ?? '')));
  };
  return sink;
}

/**
 * A page has no source maps, so a script that holds the engine may be the user's or not.
 * @param {Set<string>} bundles
 * @returns {import('../types').Host}
 */
function makeHost(bundles) {
  const errors = new Array(KEPT_ERRORS);
  let lastToken = 0;
  let lastTidy = 0;
  const errorOf = (token) => (token > lastToken - KEPT_ERRORS ? errors[token % KEPT_ERRORS] : null);
  Reflect.defineProperty(realm, Symbol.for(ERRORS), { value: errorOf });
  return {
    ownPrefix: HOOK_URL,
    isUsers: ([, url]) => !isLibrary(url) && !(bundles.has(url) && isKnownBundle(url)),
    onUncaught(listener) {
      realm.addEventListener('error', (event) => listener(event.error));
      realm.addEventListener('unhandledrejection', (event) => listener(event.reason));
    },
    tokenOf(frames, tidy) {
      if (frames.some(([, url]) => !bundles.has(url) && !isLibrary(url))) return 0;
      if (tidy && tidy === lastTidy) return lastToken;
      lastTidy = tidy;
      // Its own frames would keep the page's objects alive.
      errors[++lastToken % KEPT_ERRORS] = Object.assign(new Error(), { stack: '' });
      return lastToken;
    },
  };
}

/** What V8 passes to `then` when one promise is resolved with another. Its stacks follow these. */
const isResolver = (reaction) =>
  !reaction.name && toString.call(reaction).endsWith('[native code] }');

/**
 * V8's own stacks follow `await`. This follows `then`, which is what older builds compile it to.
 * @param {Hook} hook
 */
function followPromises(hook) {
  const { stacks } = hook;
  const { then } = Promise.prototype;
  const continuing = (origin, reaction) => {
    if (typeof reaction !== 'function' || isResolver(reaction)) return reaction;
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
    if (hook) return hook;
    const bundles = new Set();
    followPromises((hook = new Hook(makeSink(send, bundles), makeHost(bundles))));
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
