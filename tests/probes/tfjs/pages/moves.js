// Up to tfjs 3, a read gives up the texture: a state that is read goes up again for its next use.
/* global tf, fixed, run */
'use strict';

run(async () => {
  await tf.setBackend('webgl');
  const state = tf.ones([16, 16]); /* STATE */
  for (let i = 0; i < 60; i++) {
    tf.tidy(() => {
      const input = tf.tensor(new Float32Array(256).fill(i), [16, 16]);
      tf.matMul(state, input).dataSync();
    });
    if (!fixed) state.dataSync();
  }
  return tf.memory().numTensors;
});
