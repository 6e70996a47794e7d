// The GPU takes the context away, as it does when it is full.
/* global tf, fixed, run */
'use strict';

run(async () => {
  await tf.setBackend('webgl');
  const input = tf.ones([64, 64]);
  if (!fixed) tf.backend().gpgpu.gl.getExtension('WEBGL_lose_context').loseContext();
  return input.matMul(input).dataSync()[0]; /* LOST */
});
