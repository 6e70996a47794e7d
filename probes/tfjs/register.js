// `tidyscope run` has every Node process and worker load this first, through NODE_OPTIONS.
'use strict';

const { trapEngines } = require('./hook/trap');

/** @param {(hook: import('./hook/hook').Hook) => void} use */
function withHook(use) {
  try {
    use(require('./ledger/node-hook').hook);
  } catch (error) {
    process.stderr.write(`tidyscope: TensorFlow.js is not observed: ${error}\n`);
  }
}

// The engine takes any `window` for the global object, and test runners give it a global object of
// their own. All that those have in common is their last prototype.
trapEngines(Object.prototype, [process, globalThis], {
  engine: (engine) => withHook((hook) => hook.watchEngine(engine)),
  environment: (environment) => withHook((hook) => hook.watchEnvironment(environment)),
});
