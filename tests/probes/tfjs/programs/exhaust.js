// Runs out of memory, for real. Usage: exhaust.js leaky|fixed CASE
'use strict';

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');

const [variant, name] = process.argv.slice(2);
const fixed = variant === 'fixed';
const SIZE = 2 ** 24;

/** Leaves this process room for about six of its tensors. */
function limitMemory() {
  const kibibytes = Number(/VmData:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1]);
  execFileSync('prlimit', [`--pid=${process.pid}`, `--data=${kibibytes * 1024 + 26 * SIZE}`]);
}

function hoard(make) {
  limitMemory();
  const tensors = [];
  while (tensors.length < 20) {
    tensors.push(make());
    if (fixed) tensors.at(-1).dispose();
  }
}

function attempt(work) {
  try {
    work();
  } catch (error) {
    console.log(error.message.split('\n')[0]);
  }
}

const cases = {
  // tf.zeros is no kernel. Nothing catches its exception.
  uncaught() {
    const tf = require('@tensorflow/tfjs');
    hoard(() => tf.zeros([SIZE])); /* UNCAUGHT */
  },

  tidy() {
    const tf = require('@tensorflow/tfjs');
    const make = () => tf.zeros([SIZE]); /* TIDY */
    attempt(() => tf.tidy(() => hoard(make)));
  },

  async wasm() {
    const tf = require('@tensorflow/tfjs');
    require('@tensorflow/tfjs-backend-wasm');
    await tf.setBackend('wasm');
    const values = new Float32Array(SIZE);
    attempt(() => hoard(() => tf.tensor(values))); /* WASM */
  },

  // Under a limit, TensorFlow may abort. This is more than any address space.
  tensorflow() {
    const tf = require('./tfjs-node');
    attempt(() => tf.fill(fixed ? [2, 2] : [2 ** 24, 2 ** 24], 1).dispose()); /* TENSORFLOW */
  },
};

cases[name]();
