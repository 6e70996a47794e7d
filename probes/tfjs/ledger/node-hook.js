// The hook for this Node thread, made when the thread first meets an engine.
'use strict';

const path = require('node:path');
const { promiseHooks } = require('node:v8');
const { isMainThread } = require('node:worker_threads');
const { Hook } = require('../hook/hook');
const { addon } = require('./addon');
const { Ledger } = require('./ledger');
const { NodeScripts } = require('./node-scripts');

/**
 * Code that continues a promise inherits the stack that made the promise. Unlike async_hooks, this
 * leaves nothing on a promise that the program could see.
 * @param {Hook} hook
 */
function followPromises(hook) {
  const { stacks } = hook;
  const origins = new WeakMap();
  promiseHooks.createHook({
    init(promise) {
      hook.guard(() => origins.set(promise, stacks.mark()));
    },
    before(promise) {
      stacks.origin = origins.get(promise) ?? null;
    },
    after(promise) {
      stacks.origin = null;
      origins.delete(promise);
    },
  });
}

const hook = new Hook(new Ledger(new NodeScripts()), path.dirname(__dirname) + path.sep);
if (!isMainThread) addon.endWithThread();
followPromises(hook);

module.exports = { hook };
