// Asks WebGPU for buffers within its limits, and notes what the page is told of them.
/* global tf, fixed, run */
'use strict';

run(async () => {
  await tf.setBackend('webgpu');
  const { device } = tf.backend();
  const seen = [];
  device.addEventListener('uncapturederror', ({ error }) => seen.push(error.constructor.name));
  // SwiftShader allows this size, and cannot allocate it.
  const size = fixed ? 1024 : device.limits.maxBufferSize / 4;
  const output = tf.fill([size], 1); /* REFUSED */
  await device.queue.onSubmittedWorkDone();
  // The failure, and then the engine's use of the buffer that it did not get.
  while (!fixed && seen.length < 2) await new Promise(requestAnimationFrame);
  output.dispose();
  return seen;
});
