// Notices an engine as it is made. This is all that a program without TensorFlow.js loads.
'use strict';

/**
 * Calls `found` with what is assigned to `name`, on `holder` or on an object that inherits from it.
 * The assignment leaves the same property as it would have without the trap.
 * @param {any} holder
 * @param {string} name
 * @param {(value: any) => void} found
 */
function trap(holder, name, found) {
  const present = Object.getOwnPropertyDescriptor(holder, name);
  if (present) {
    if (present.value) found(present.value);
    return;
  }
  Reflect.defineProperty(holder, name, {
    configurable: true,
    get() {
      return undefined;
    },
    set(value) {
      const plain = { value, configurable: true, enumerable: true, writable: true };
      if (Reflect.defineProperty(Object(this), name, plain) && value) found(value);
    },
  });
}

/**
 * Since 1.1 the engine is the global `_tfengine`. Before, the global `ENV` made it on demand.
 * @param {object} engineHolder
 * @param {object[]} environmentHolders
 * @param {{ engine(engine: any): void, environment(environment: any): void }} found
 */
function trapEngines(engineHolder, environmentHolders, found) {
  trap(engineHolder, '_tfengine', found.engine);
  for (const holder of environmentHolders) {
    trap(holder, 'ENV', (value) => {
      const isOurs = typeof value === 'object' && 'features' in value && 'findBackend' in value;
      if (isOurs) found.environment(value);
    });
  }
}

module.exports = { trapEngines };
