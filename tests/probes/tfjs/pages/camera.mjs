// A camera loop. The server bundles and minifies it together with the engine.
/* global fixed, run */
import * as tf from '@tensorflow/tfjs-core';
import '@tensorflow/tfjs-backend-webgl';
import '@tensorflow/tfjs-backend-webgpu';

const camera = Object.assign(document.createElement('canvas'), { width: 32, height: 24 });
const pen = camera.getContext('2d');

async function detectFrame() {
  const frame = tf.browser.fromPixels(camera); /* LEAK */
  const brightness = tf.tidy(() => tf.mul(frame, 2));
  const [red] = await brightness.data();
  brightness.dispose();
  if (fixed) frame.dispose();
  return red;
}

run(async () => {
  await tf.setBackend(location.pathname.includes('webgpu') ? 'webgpu' : 'webgl');
  const reds = [];
  for (let i = 0; i < 40; i++) {
    await new Promise(requestAnimationFrame);
    pen.fillStyle = `rgb(${i}, 0, 0)`;
    pen.fillRect(0, 0, camera.width, camera.height);
    reds.push(await detectFrame());
  }
  return { backend: tf.getBackend(), reds, tensors: tf.memory().numTensors };
});
