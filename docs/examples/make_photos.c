/* Writes the JPEG files that the examples read: make_photos FOLDER COUNT WIDTH HEIGHT. Each shows a
 * sky, with the sun a little higher than in the one before. */
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

static void paint_row(JSAMPROW row, long y, long width, long height, double day)
{
    double sun_y = (1 - day) * (double)height;
    double light = (0.3 + 0.7 * day) * (0.6 + 0.4 * (double)y / (double)height);
    for (long x = 0; x < width; x++) {
        double dx = ((double)x - day * (double)width) / (double)height;
        double dy = ((double)y - sun_y) / (double)height;
        int sun = dx * dx + dy * dy < 0.01;
        row[3 * x] = (JSAMPLE)(sun ? 255 : 130 * light);
        row[3 * x + 1] = (JSAMPLE)(sun ? 230 : 190 * light);
        row[3 * x + 2] = (JSAMPLE)(sun ? 120 : 255 * light);
    }
}

static void write_photo(FILE *file, long width, long height, double day)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&encoder);
    jpeg_stdio_dest(&encoder, file);
    encoder.image_width = (JDIMENSION)width;
    encoder.image_height = (JDIMENSION)height;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_start_compress(&encoder, TRUE);
    JSAMPARRAY row =
        encoder.mem->alloc_sarray((j_common_ptr)&encoder, JPOOL_IMAGE, encoder.image_width * 3, 1);
    for (long y = 0; y < height; y++) {
        paint_row(row[0], y, width, height, day);
        jpeg_write_scanlines(&encoder, row, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fputs("usage: make_photos FOLDER COUNT WIDTH HEIGHT\n", stderr);
        return 2;
    }
    long count = strtol(argv[2], NULL, 10);
    for (long i = 1; i <= count; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s/%02ld.jpg", argv[1], i);
        FILE *file = fopen(path, "wb");
        if (file)
            write_photo(file, strtol(argv[3], NULL, 10), strtol(argv[4], NULL, 10),
                        (double)i / (double)(count + 1));
        if (!file || fclose(file) != 0) {
            perror(path);
            return 1;
        }
    }
    return 0;
}
