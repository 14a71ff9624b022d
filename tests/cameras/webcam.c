/* Stands in for a Video4Linux driver, through LD_PRELOAD. /dev/video-MJPG and /dev/video-YUYV each know one format, at
   160 x 120 only, and give the file named by FRAME again and again. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/videodev2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WIDTH = 160, HEIGHT = 120, BYTES = 1 << 16, BUFFERS = 4 };
static int device = -1, frames;
static __u32 format;

int open64(const char *path, int flags, int mode) {
    if (strncmp(path, "/dev/video-", 11))
        return ((int (*)(const char *, int, ...))dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
    memcpy(&format, path + 11, sizeof format);
    device = memfd_create("webcam", 0);
    return ftruncate(device, BUFFERS * BYTES) ? -1 : device;
}

int open(const char *path, int flags, int mode) { return open64(path, flags, mode); }

static int fill(struct v4l2_buffer *buffer) {
    static char frame[BYTES];
    FILE *file = fopen(getenv("FRAME"), "rb");
    buffer->bytesused = fread(frame, 1, BYTES, file);
    fclose(file);
    buffer->index = frames++ % BUFFERS;
    usleep(20000);
    return pwrite(device, frame, buffer->bytesused, buffer->index * BYTES) < 0;
}

int ioctl(int file, unsigned long request, void *given) {
    struct v4l2_buffer *buffer = given;
    if (file != device)
        return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(file, request, given);
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)given)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_G_INPUT:
        return *(int *)given = 0;
    case VIDIOC_S_FMT:
        ((struct v4l2_format *)given)->fmt.pix = (struct v4l2_pix_format){WIDTH, HEIGHT, format, V4L2_FIELD_NONE};
        return 0;
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)given)->parm.capture.timeperframe = (struct v4l2_fract){1, 50};
        return 0;
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)given)->count = BUFFERS;
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = BYTES;
        buffer->m.offset = buffer->index * BYTES;
        return 0;
    case VIDIOC_DQBUF:
        return fill(buffer);
    case VIDIOC_ENUMINPUT:
    case VIDIOC_QBUF:
    case VIDIOC_STREAMON:
    case VIDIOC_STREAMOFF:
        return 0;
    }
    errno = ENODATA;
    return -1;
}
