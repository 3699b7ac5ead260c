// A library that counts its objects, poisons the dead ones, and notes every misuse.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

typedef int (*Hook)(int);
typedef void (*Notifier)(void*);

typedef struct Part {
  unsigned magic;
  int id;
} Part;

typedef struct Table {
  Hook hook;
} Table;

enum { most_held = 64 };

typedef struct Node {
  unsigned magic;
  int id;
  struct Node* parents[2];
  struct Node* held[most_held];
  int held_count;
  struct Node* partner;
  atomic_int dependents;  // Children, and nodes that hold it.
  atomic_int running;
  int bumps;  // Not atomic, so that ThreadSanitizer sees two calls at once.
  int last_status;
  Part* part;
  const char* label;
  const unsigned char* data;
  size_t size;
  const Table* table;
  Hook hook, farewell;
  Notifier notifier;
  pthread_t maker;
} Node;

void fault(const char* what);
Node* checked(Node* node);
int part_id(Part* part);
int recall(int slot, int value);
int node_fire(Node* node, int value);
void close_gates(void);
