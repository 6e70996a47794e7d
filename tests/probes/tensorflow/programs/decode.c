/* decode drop|hoard|fixed FILE: decodes a PNG again and again, and prints the sum of its pixels.
 * It knows nothing of tidyscope. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/eager/c_api.h>
#include <tensorflow/c/tf_tstring.h>

#include "photo.h"

static TF_Status *status;

static void check(void)
{
    if (TF_GetCode(status) == TF_OK) return;
    fprintf(stderr, "%s\n", TF_Message(status));
    exit(1);
}

static TF_Tensor *read_file(const char *path)
{
    static char bytes[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file) exit(1);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    TF_Tensor *contents = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
    TF_StringInit(TF_TensorData(contents));
    TF_StringCopy(TF_TensorData(contents), bytes, size);
    return contents;
}

static TFE_TensorHandle *decode(TFE_Context *context, const char *path)
{
    TF_Tensor *contents = read_file(path);
    TFE_TensorHandle *input = TFE_NewTensorHandle(contents, status);
    TFE_Op *op = TFE_NewOp(context, "DecodePng", status);
    TFE_OpAddInput(op, input, status);
    TFE_TensorHandle *image = NULL;
    int count = 1;
    TFE_Execute(op, &image, &count, status); /* DECODE */
    check();
    TFE_DeleteOp(op);
    TFE_DeleteTensorHandle(input);
    TF_DeleteTensor(contents);
    return image;
}

static unsigned long sum_pixels(TFE_TensorHandle *image)
{
    TF_Tensor *pixels = TFE_TensorHandleResolve(image, status);
    check();
    const unsigned char *data = TF_TensorData(pixels);
    unsigned long sum = 0;
    for (size_t i = 0; i < TF_TensorByteSize(pixels); i++) sum += data[i];
    TF_DeleteTensor(pixels);
    return sum;
}

int main(int argc, char **argv)
{
    if (argc != 3) return 2;
    status = TF_NewStatus();
    TFE_ContextOptions *options = TFE_NewContextOptions();
    TFE_Context *context = TFE_NewContext(options, status);
    check();

    TFE_TensorHandle *hoard[ROUNDS] = {NULL};
    for (int i = 0; i < ROUNDS; i++) {
        TFE_TensorHandle *image = decode(context, argv[2]);
        printf("%d: %lu\n", i, sum_pixels(image));
        if (strcmp(argv[1], "fixed") == 0) TFE_DeleteTensorHandle(image);
        else if (strcmp(argv[1], "hoard") == 0) hoard[i] = image;
    }

    for (int i = 0; i < ROUNDS; i++) TFE_DeleteTensorHandle(hoard[i]);
    TFE_DeleteContext(context);
    TFE_DeleteContextOptions(options);
    TF_DeleteStatus(status);
    return 0;
}
