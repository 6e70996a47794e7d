// Inputs whose shapes vary, so that no pooled texture is used again.
/* global tf, fixed, run */
'use strict';

run(async () => {
  await tf.setBackend('webgl');
  // One shader for all shapes: compiling forty would only take time.
  tf.env().set('WEBGL_USE_SHAPES_UNIFORMS', true);
  const results = [];
  for (let i = 0; i < 40; i++) {
    const rows = fixed ? 128 : 128 + 2 * ((i * 17) % 40);
    const output = tf.tidy(() => tf.ones([rows, 128]).mul(i)); /* VARIED */
    results.push(output.dataSync()[0]);
    output.dispose();
  }
  return { results, tensors: tf.memory().numTensors };
});
