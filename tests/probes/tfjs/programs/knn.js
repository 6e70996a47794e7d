// Teaches the KNN classifier. Usage: knn.js leaky|fixed
'use strict';

const tf = require('@tensorflow/tfjs');
const knn = require('@tensorflow-models/knn-classifier');

const fixed = process.argv[2] === 'fixed';
const classifier = knn.create();

async function main() {
  for (let i = 0; i < 150; i++) {
    const activation = tf.randomUniform([1000], 0, 1, 'float32', i + 1); /* LEAK */
    classifier.addExample(activation, i % 3); /* GROWTH */
    if (i % 50 === 49) console.log(await classifier.predictClass(activation));
    if (fixed) activation.dispose();
  }
  console.log(`tensors: ${tf.memory().numTensors}`);
}

main();
