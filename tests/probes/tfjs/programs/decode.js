// Decodes pictures with tfjs-node. Usage: decode.js leaky|fixed
'use strict';

const tf = require('./tfjs-node');

const fixed = process.argv[2] === 'fixed';

async function main() {
  const picture = tf.tidy(() => tf.range(0, 48 * 64 * 3, 1, 'int32').reshape([48, 64, 3]));
  const file = await tf.node.encodeJpeg(picture);
  picture.dispose();
  for (let i = 0; i < 40; i++) {
    const photo = tf.node.decodeImage(file); /* LEAK */
    console.log(tf.tidy(() => photo.add(i).sum().arraySync()));
    if (fixed) photo.dispose();
  }
  console.log(`tensors: ${tf.memory().numTensors}`);
}

main();
