/* The photo that the tests write and the programs decode, and how often they do. */
#ifndef PROGRAMS_PHOTO_H
#define PROGRAMS_PHOTO_H

enum { PHOTO_HEIGHT = 48, PHOTO_WIDTH = 64, PHOTO_BYTES = PHOTO_HEIGHT * PHOTO_WIDTH * 3 };
enum { ROUNDS = 100 };

#endif
