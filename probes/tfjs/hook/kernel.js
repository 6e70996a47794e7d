// One run of a kernel: what it made, what it left behind, and why it failed.
'use strict';

const COMPILE_ONLY_FLAGS = { webgl: 'ENGINE_COMPILE_ONLY', webgpu: 'WEBGPU_ENGINE_COMPILE_ONLY' };
const READS_NO_VALUES = new Set(['ZerosLike', 'OnesLike']);

const TOO_LONG = /Invalid typed array length: \d/;
const NO_MEMORY = /Array buffer allocation failed|OOM when allocating|Cannot enlarge memory/i;

/**
 * @typedef {object} Made a buffer that a backend stored while the kernel ran
 * @property {object} dataId
 * @property {import('./backend').BackendWatch} backend
 * @property {import('./stacks').Mark} mark
 * @property {{ dtype?: string, shape?: number[] }} layout
 */

class Kernel {
  /**
   * @param {import('./engine').EngineWatch} watch
   * @param {string} name
   * @param {object} inputs
   */
  constructor(watch, name, inputs) {
    this.watch = watch;
    this.name = name;
    this.inputs = inputs;
    /** @type {Kernel | null} */
    this.outer = watch.kernel;
    /** @type {Map<object, Made>} by data id */
    this.made = new Map();
    /** Whether a request failed in it, which then is the one finding. */
    this.failed = false;
  }

  /** @param {import('./hook').Outcome} outcome */
  end({ result, threw, error }) {
    const message = threw ? String(error?.message ?? error) : '';
    if (threw && !this.failed) this.explain(message);
    this.watch.backend()?.checkContext(message);
    if (this.outer) this.outer.failed ||= this.failed;
    if (this.failed) return;
    const outputs = new Set();
    for (const output of threw ? [] : [result].flat()) this.addWithParts(output, outputs);
    for (const made of this.made.values()) {
      if (!made.backend.holds(made.dataId)) continue;
      if (!outputs.has(made.dataId)) {
        if (this.watch.generation.checked) this.check(made, threw);
        continue;
      }
      if (this.isUncomputed(made)) this.watch.uncomputed.add(made.dataId);
      this.outer?.made.set(made.dataId, made);
    }
  }

  /** A complex tensor's real and imaginary parts are buffers of their own. */
  addWithParts(tensor, dataIds) {
    if (!tensor?.dataId) return;
    dataIds.add(tensor.dataId);
    if (tensor.dtype !== 'complex64') return;
    const entry = this.watch.backendOf(tensor.dataId).entry(tensor.dataId);
    const parts = entry?.complexTensorInfos ?? entry?.complexTensors;
    if (parts) dataIds.add(parts.real.dataId).add(parts.imag.dataId);
  }

  /** @param {Made} made */
  isUncomputed({ dataId, backend }) {
    const { engine, uncomputed } = this.watch;
    const entry = backend.entry(dataId);
    const flag = COMPILE_ONLY_FLAGS[backend.device];
    // Small work is done on the CPU, and a slice may borrow its input's texture: both are real.
    if (flag && engine.ENV?.flags?.[flag] && !entry.values && !entry.slice) return true;
    if (READS_NO_VALUES.has(this.name)) return false;
    return Object.values(this.inputs ?? {}).some((input) => uncomputed.has(input?.dataId));
  }

  /**
   * @param {Made} made
   * @param {boolean} threw
   */
  check(made, threw) {
    const { watch } = this;
    const buffer = watch.bufferOf(made.dataId, made.backend.device);
    const users = [...buffer.users];
    // The op's scope disposes of tensors when an exception passes it.
    if (users.some((user) => user.kept || threw)) return;
    // A buffer with no tensor is not in tf.memory(), and nothing can ever dispose of it.
    const { id, layout, mark } = users[0] ?? { ...made, id: watch.hook.newId() };
    const place = watch.hook.stacks.insideKernel(mark);
    const request = watch.describe({ device: buffer.device, ...layout }, place);
    watch.sink.add(request, id, buffer.id, '', true);
  }

  /** @param {string} message */
  explain(message) {
    const backend = this.watch.backend();
    if (!backend) return;
    if (TOO_LONG.test(message)) backend.fail({}, true, message);
    else if (NO_MEMORY.test(message)) backend.fail({}, false, message);
  }
}

module.exports = { Kernel };
