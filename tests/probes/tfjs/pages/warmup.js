// One model warms up in compile-only mode while another does real work.
/* global tf, fixed, run */
'use strict';

const predict = (input) => tf.tidy(() => input.matMul(input).sum());

async function warmUp(input) {
  tf.env().set('ENGINE_COMPILE_ONLY', true);
  const output = predict(input);
  await tf.backend().checkCompileCompletionAsync();
  tf.backend().getUniformLocations();
  tf.env().set('ENGINE_COMPILE_ONLY', false);
  output.dispose();
}

run(async () => {
  await tf.setBackend('webgl');
  const [first, second] = [tf.ones([40, 40]), tf.ones([30, 30])];
  const warming = warmUp(first);
  if (fixed) await warming;
  const output = predict(second);
  await warming;
  return [...(await output.data())]; /* READ */
});
