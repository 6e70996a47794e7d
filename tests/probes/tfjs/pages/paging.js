// On tfjs 0.12.4, whose paging threshold follows the size of the screen.
/* global tf, run */
'use strict';

run(async () => {
  const frames = [];
  const layers = [1, 2, 3, 4].map((value) => tf.fill([256, 256], value)); /* PAGED */
  for (let i = 0; i < 60; i++) {
    const output = tf.tidy(() => layers.reduce((sum, layer) => sum.add(layer)));
    frames.push((await output.data())[0]);
    output.dispose();
  }
  return { frames, tensors: tf.memory().numTensors };
});
