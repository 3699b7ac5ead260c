// The zlib workload in C: the same loop as in workloads.py.
#include <stdlib.h>
#include <zlib.h>

// Gives the size of the output and the checksum of the input, or returns nonzero.
int deflate_all(unsigned char* data, size_t size, size_t chunk, int level,
                unsigned long result[2]) {
  z_stream stream = {0};
  if (deflateInit(&stream, level) != Z_OK) return 1;
  unsigned char* output = malloc(chunk);
  int status = Z_OK;
  for (size_t offset = 0; offset < size && output != NULL; offset += chunk) {
    const int is_last = size - offset <= chunk;
    stream.next_in = data + offset;
    stream.avail_in = is_last ? size - offset : chunk;
    do {
      stream.next_out = output;
      stream.avail_out = chunk;
      status = deflate(&stream, is_last ? Z_FINISH : Z_NO_FLUSH);
    } while (stream.avail_out == 0);
  }
  result[0] = stream.total_out;
  result[1] = stream.adler;
  free(output);
  deflateEnd(&stream);
  return status != Z_STREAM_END;
}
