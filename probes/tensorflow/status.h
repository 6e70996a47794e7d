/* A TF_Status for the probe's own queries, so that the program's stays as the engine left it. */
#ifndef TENSORFLOW_STATUS_H
#define TENSORFLOW_STATUS_H

#include "tensorflow/api.h"

/* Its code is OK. Give it back on the same thread, which keeps one for the next time. */
TF_Status *status_borrow(void);
void status_give_back(TF_Status *status);

#endif
