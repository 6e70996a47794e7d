// What the scenarios of the traps program share. None of them knows of tidyscope.
#ifndef PROGRAMS_TRAPS_HPP
#define PROGRAMS_TRAPS_HPP

#include <tensorflow/c/c_api.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/eager/c_api.h>
#include <tensorflow/c/eager/c_api_experimental.h>
#include <tensorflow/c/tf_tstring.h>

#include <cstdio>
#include <initializer_list>

#include "photo.h"

// The command line: whether this is the faulty twin, and the PNG file.
extern bool faulty;
extern const char *photo_path;

// One for each thread. check() ends the program unless it is OK.
TF_Status *status();
void check();

TFE_Context *new_context(bool async);
TF_Tensor *new_string(const char *text);
TF_Tensor *new_floats(int64_t count);                   // 0, 1, 2, ...
TFE_TensorHandle *wrap(TF_Tensor *tensor);              // and deletes the tensor
void keep_data(void *data, size_t size, void *context); // a deallocator that does nothing
TFE_Op *new_op(TFE_Context *context, const char *name,
               std::initializer_list<TFE_TensorHandle *> inputs);

// Runs and deletes an op, and returns its one output, if any.
TFE_TensorHandle *run(TFE_Op *op);
TFE_TensorHandle *read_file(TFE_Context *context, const char *path);
TFE_TensorHandle *decode_photo(TFE_Context *context);

// Prints a checksum of the contents.
void print(const TF_Tensor *tensor);
void print(TFE_TensorHandle *handle);

// Deletes the object, except in the faulty twin.
void drop(TF_Tensor *tensor);
void drop(TFE_TensorHandle *handle);

bool add_scenario(const char *name, void (*body)());

#define SCENARIO(name)                                                                             \
    static void name();                                                                            \
    static const bool name##_added = add_scenario(#name, name);                                    \
    static void name()

#endif
