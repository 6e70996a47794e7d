// Trains, and checks our count against the engine's. Usage: generations.js leaky|fixed PACKAGE
'use strict';

const assert = require('node:assert');

const [variant, name] = process.argv.slice(2);
const tf = require(name);

const probe = process.env.TIDYSCOPE_TFJS;
const addon = probe && require(`${probe}/tidyscope.node`);

function compare() {
  if (addon) assert.strictEqual(Number(addon.countTensors()), tf.memory().numTensors);
}

tf.setBackend('cpu');
const weight = tf.tidy(() => tf.variable(tf.ones([2, 2])));
const optimizer = tf.train.momentum(0.01, 0.5);

function loss() {
  const value = tf.ones([3, 2]).matMul(weight).reshape([6]).softmax().slice([0], [2]).sum();
  compare();
  return value;
}

for (let i = 0; i < 40; i++) {
  tf.tidy(() => void optimizer.minimize(loss));
  const kept = tf.tidy('report', () => tf.keep(tf.matMul(weight, weight))); /* LEAK */
  compare();
  console.log(kept.dataSync().join());
  if (variant === 'fixed') kept.dispose();
  // A second dispose is allowed, and does nothing.
  if (variant === 'fixed') kept.dispose();
}
weight.dispose();
tf.tidy(() => void tf.complex?.([1], [2]));
compare();
console.log(`tensors: ${tf.memory().numTensors}`);
