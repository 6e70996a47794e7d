/* An eager AddV2. */
#include <string.h>
#include <tensorflow/c/eager/c_api.h>

#include "bench/probes/loop.h"

static TF_Status *status;
static TFE_Context *context;
static TFE_TensorHandle *inputs[2];

static void add(void)
{
    TFE_Op *op = TFE_NewOp(context, "AddV2", status);
    TFE_OpAddInput(op, inputs[0], status);
    TFE_OpAddInput(op, inputs[1], status);
    TFE_TensorHandle *sum = NULL;
    int count = 1;
    TFE_Execute(op, &sum, &count, status);
    if (TF_GetCode(status) != TF_OK) abort();
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(sum);
}

int main(void)
{
    status = TF_NewStatus();
    context = TFE_NewContext(TFE_NewContextOptions(), status);
    for (int i = 0; i < 2; i++) {
        TF_Tensor *zeros = TF_AllocateTensor(TF_FLOAT, (int64_t[]){LOOP_ELEMENTS}, 1,
                                             LOOP_ELEMENTS * sizeof(float));
        memset(TF_TensorData(zeros), 0, TF_TensorByteSize(zeros));
        inputs[i] = TFE_NewTensorHandle(zeros, status);
        TF_DeleteTensor(zeros);
    }
    loop_serve(add);
    return 0;
}
