// face-api makes its weights after awaits of its own, and nothing here awaits it directly.
/* global faceapi, fixed, run */
'use strict';

function loadBoth(first, second, loaded) {
  const loadingFirst = first.load('/model'); /* LEAK */
  const loadingSecond = second.load('/model');
  Promise.all([loadingFirst, loadingSecond]).then(() => loaded());
}

run(async () => {
  await faceapi.tf.setBackend('cpu');
  for (let i = 0; i < 25; i++) {
    const [first, second] = [new faceapi.TinyFaceDetector(), new faceapi.TinyFaceDetector()];
    await new Promise((loaded) => loadBoth(first, second, loaded));
    if (fixed) first.dispose();
    second.dispose();
  }
  return faceapi.tf.memory().numTensors;
});
