// Scenarios in which ops return before they have run.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "traps.hpp"

// An op that cannot end until the program lets it: it opens a FIFO that has no reader yet.
class gate
{
  public:
    explicit gate(TFE_Context *context) : path(std::string(photo_path) + ".fifo")
    {
        mkfifo(path.c_str(), 0600);
        TFE_TensorHandle *name = wrap(new_string(path.c_str()));
        TFE_TensorHandle *nothing = wrap(new_string(""));
        run(new_op(context, "WriteFile", {name, nothing}));
        TFE_DeleteTensorHandle(name);
        TFE_DeleteTensorHandle(nothing);
    }

    void open() const
    {
        close(::open(path.c_str(), O_RDONLY));
    }

  private:
    std::string path;
};

// The program never asks about an image, but only about a later op's result.
SCENARIO(async_never_waits)
{
    TFE_Context *context = new_context(true);
    for (int i = 0; i < ROUNDS; i++) {
        const gate closed(context);
        TFE_TensorHandle *image = decode_photo(context);
        TFE_TensorHandle *shape = run(new_op(context, "Shape", {image}));
        closed.open();
        print(shape);
        TFE_DeleteTensorHandle(shape);
        drop(image);
    }
}

SCENARIO(async_context_wait)
{
    TFE_Context *context = new_context(true);
    for (int i = 0; i < ROUNDS; i++) drop(decode_photo(context));
    TFE_ContextAsyncWait(context, status());
    check();
    TFE_DeleteContext(context);
    puts("done");
}

SCENARIO(async_executor_wait)
{
    TFE_Context *context = new_context(false);
    TFE_Executor *executor = TFE_NewExecutor(true, false, 0);
    TFE_ContextSetExecutorForThread(context, executor);
    for (int i = 0; i < ROUNDS; i++) drop(decode_photo(context));
    TFE_ExecutorWaitForAllPendingNodes(executor, status());
    check();
    puts("done");
}

SCENARIO(async_shared_buffer)
{
    TFE_Context *context = new_context(true);
    for (int i = 0; i < ROUNDS; i++) {
        TFE_TensorHandle *image = decode_photo(context);
        TF_Tensor *pixels = TFE_TensorHandleResolve(image, status());
        print(pixels);
        drop(pixels);
        drop(image);
    }
}

// The second Neg may write over its input only if nobody holds that.
SCENARIO(async_side_effects)
{
    TFE_Context *context = new_context(true);
    for (int i = 0; i < ROUNDS; i++) {
        const gate closed(context);
        TF_Tensor *tensor = new_floats(256);
        const void *data = TF_TensorData(tensor);
        TFE_TensorHandle *value = wrap(tensor);
        for (int k = 0; k < 2; k++) {
            TFE_Op *op = new_op(context, "Neg", {value});
            TFE_DeleteTensorHandle(value);
            value = run(op);
        }
        closed.open();
        printf("forwarded %d\n", TFE_TensorHandleDevicePointer(value, status()) == data);
        TFE_DeleteTensorHandle(value);
    }
}

// This kernel calls TF_AllocateTensor, here on the executor's thread. The program never does.
SCENARIO(bitcast_on_a_worker)
{
    alignas(64) static float memory[ROUNDS][16];
    const int64_t count = 16;
    TFE_Context *context = new_context(true);
    for (auto &row : memory) {
        TFE_TensorHandle *input =
            wrap(TF_NewTensor(TF_FLOAT, &count, 1, row, sizeof row, keep_data, nullptr));
        TFE_Op *op = new_op(context, "Bitcast", {input});
        TFE_OpSetAttrType(op, "type", TF_INT32);
        TFE_TensorHandle *bits = run(op);
        TFE_DeleteTensorHandle(input);
        print(bits);
        drop(bits);
    }
}
