// A convolution whose im2col buffer is larger than any texture.
/* global tf, fixed, run */
'use strict';

run(async () => {
  await tf.setBackend('webgl');
  const size = fixed ? 16 : 1024;
  const output = tf.tidy(() => {
    const [image, filter] = [tf.zeros([1, size, size, 32]), tf.ones([3, 3, 32, 8])];
    return tf.conv2d(image, filter, 1, 'same'); /* OVERSIZE */
  });
  return (await output.data()).length;
});
