// Looks for faces in photos with face-api. Usage: faces.js leaky|fixed
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const jpeg = require('jpeg-js');
const faceapi = require('@vladmandic/face-api/dist/face-api.node-wasm.js');

const { tf } = faceapi;
const home = path.dirname(require.resolve('@vladmandic/face-api/package.json'));
const fixed = process.argv[2] === 'fixed';

async function main() {
  await tf.setBackend('wasm');
  await faceapi.nets.tinyFaceDetector.loadFromDisk(path.join(home, 'model'));
  const options = new faceapi.TinyFaceDetectorOptions({ inputSize: 256, scoreThreshold: 0.3 });
  const file = fs.readFileSync(path.join(home, 'demo/sample1.jpg'));
  const { data, width, height } = jpeg.decode(file, { formatAsRGBA: false, useTArray: true });
  for (let i = 0; i < 30; i++) {
    const rows = Math.floor(height / 2);
    const pixels = data.subarray((200 + i) * width * 3, (200 + i + rows) * width * 3);
    const photo = tf.tensor3d(pixels, [rows, width, 3], 'int32'); /* LEAK */
    const faces = await faceapi.detectAllFaces(photo, options);
    console.log(faces.map((face) => face.score.toFixed(4)).join());
    if (fixed) photo.dispose();
  }
  console.log(`tensors: ${tf.memory().numTensors}`);
}

main();
