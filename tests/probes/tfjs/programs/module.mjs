// An ES module. Usage: module.mjs leaky|fixed
import * as tf from '@tensorflow/tfjs';

await tf.ready();
for (let i = 0; i < 50; i++) {
  const words = tf.tensor(['tidy', 'scope']); /* LEAK */
  console.log(await words.data());
  if (process.argv[2] === 'fixed') words.dispose();
}
