// The ledger's threads, and the gates at which tests meet them.
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "ledger.h"

static pthread_mutex_t gatehouse = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;
static unsigned open_gates;

void close_gates(void) { open_gates = 0; }

void gate_open(int gate) {
  pthread_mutex_lock(&gatehouse);
  open_gates |= 1U << gate;
  pthread_cond_broadcast(&opened);
  pthread_mutex_unlock(&gatehouse);
}

// The deadline only turns a hang into a failure.
void gate_wait(int gate) {
  const struct timespec deadline = {.tv_sec = time(NULL) + 30};
  int status = 0;
  pthread_mutex_lock(&gatehouse);
  while ((open_gates >> gate & 1) == 0 && status == 0) {
    status = pthread_cond_timedwait(&opened, &gatehouse, &deadline);
  }
  pthread_mutex_unlock(&gatehouse);
  if (status != 0) fault("a gate was never opened");
}

int node_block(Node* node, int entered, int release) {
  ++checked(node)->running;
  gate_open(entered);
  gate_wait(release);
  --checked(node)->running;
  return node->id;
}

void node_cancel(Node* node, int gate) {
  checked(node);
  gate_open(gate);
}

// It counts in the eldest ancestor, whose state the whole family shares.
int node_bump(Node* node) {
  while (checked(node)->parents[0] != NULL) node = node->parents[0];
  const int seen = node->bumps;
  sched_yield();
  return node->bumps = seen + 1;
}

void node_bump_both(Node* left, Node* right) {
  node_bump(left);
  node_bump(right);
}

typedef struct Job {
  pthread_t thread;
  Node* node;
  Hook hook;
  int slot, value, times, result;
} Job;

static void* work(void* argument) {
  Job* job = argument;
  for (int index = 0; index != job->times; ++index) {
    job->result += job->node != NULL   ? node_fire(job->node, job->value)
                   : job->hook != NULL ? job->hook(job->value)
                                       : recall(job->slot, job->value);
  }
  return NULL;
}

static void start(Job* job) {
  if (pthread_create(&job->thread, NULL, work, job) != 0) abort();
}

static int join(Job* job) {
  pthread_join(job->thread, NULL);
  return job->result;
}

static int run(Job job) {
  start(&job);
  return join(&job);
}

int recall_on_thread(int slot, int value) {
  return run((Job){.slot = slot, .value = value, .times = 1});
}

int node_fire_on_thread(Node* node, int value) {
  return run((Job){.node = node, .value = value, .times = 1});
}

int fan_out(int times, Hook hook) {
  Job jobs[4];
  int sum = 0;
  for (int index = 0; index < 4; ++index) {
    jobs[index] = (Job){.hook = hook, .value = index, .times = times};
    start(&jobs[index]);
  }
  for (int index = 0; index < 4; ++index) sum += join(&jobs[index]);
  return sum;
}

int node_fan_out(Node* node, int times, Hook hook) { return checked(node), fan_out(times, hook); }

static Job background;

void start_background(int slot, int value, int times) {
  background = (Job){.slot = slot, .value = value, .times = times};
  start(&background);
}

int join_background(void) { return join(&background); }

static void* tick(void* unused) {
  const struct timespec pause = {.tv_nsec = 200000};
  for (;; nanosleep(&pause, NULL)) recall(0, 0);
  return unused;
}

void start_ticking(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, tick, NULL) != 0) abort();
  pthread_detach(thread);
}

static void recall_last(void) {
  const int here = recall(0, 1);
  printf("at exit: %d %d\n", here, recall_on_thread(0, 1));
}

void recall_at_exit(void) { atexit(recall_last); }

// Opens gate 1 and waits for gate 2, all while it is reading the part.
int part_block(Part* part) {
  gate_open(1);
  gate_wait(2);
  return part_id(part);
}
