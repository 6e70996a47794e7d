// A loop whose tensors the library makes after its own awaits, in a page or a worker.
/* global tf */
'use strict';

self.loop = async (fixed, count) => {
  await tf.setBackend('cpu');
  const rows = tf.data.array(Array.from({ length: 2 * count }, (_, i) => [i])).batch(2);
  const batches = await rows.iterator();
  for (let i = 0; i < count; i++) {
    const batch = await batches.next(); /* LEAK */
    if (fixed) batch.value.dispose();
  }
  return tf.memory().numTensors;
};
