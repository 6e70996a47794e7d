#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "ops.h"

static void read_pixels(struct jpeg_decompress_struct *decoder, int32_t *pixels)
{
    JDIMENSION length = decoder->output_width * 3;
    JSAMPARRAY row = decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE, length, 1);
    size_t done = 0;
    while (decoder->output_scanline < decoder->output_height && done < OP_COMPUTED_ELEMENTS) {
        jpeg_read_scanlines(decoder, row, 1);
        for (JDIMENSION i = 0; i < length; i++) pixels[done++] = row[0][i];
    }
}

tidy_tensor op_decode_jpeg(tidy_device device, const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(2);
    }
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    jpeg_stdio_src(&decoder, file);
    jpeg_read_header(&decoder, TRUE);
    decoder.out_color_space = JCS_RGB;
    jpeg_start_decompress(&decoder);

    tidy_kernel kernel = tidy_kernel_begin("DecodeJpeg");
    tidy_tensor image =
        tidy_tensor_new(device, TIDY_I32, SHAPE(decoder.output_height, decoder.output_width, 3));
    if (image.id && !tidy_dry_run_active()) read_pixels(&decoder, tidy_tensor_data(image));
    tidy_kernel_end(kernel, &image, 1);

    jpeg_destroy_decompress(&decoder);
    fclose(file);
    return image;
}
