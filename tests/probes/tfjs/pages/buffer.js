// Asks WebGPU for a buffer beyond its limit, which throws nothing.
/* global tf, fixed, run */
'use strict';

run(async () => {
  await tf.setBackend('webgpu');
  const { maxBufferSize } = tf.backend().device.limits;
  const output = tf.fill([fixed ? 1024 : maxBufferSize / 2], 1); /* OVERSIZE */
  output.dispose();
  return tf.memory().numTensors;
});
