// The hand-written Python peer: METH_FASTCALL over the public C API, with every argument checked.
#include <Python.h>
#include <stdbool.h>
#include <structmember.h>

#include "subject.h"

#define FASTCALL(name)                             \
  static PyObject* name(PyObject* Py_UNUSED(self), \
                        PyObject* const* arguments __attribute__((unused)), Py_ssize_t count)

static bool has_count(Py_ssize_t count, Py_ssize_t wanted) {
  if (count != wanted) PyErr_Format(PyExc_TypeError, "expected %zd arguments", wanted);
  return count == wanted;
}

static bool read_integer(PyObject* object, long lowest, long highest, long* value) {
  *value = PyLong_AsLong(object);
  if (*value == -1 && PyErr_Occurred()) return false;
  if (*value >= lowest && *value <= highest) return true;
  PyErr_SetString(PyExc_OverflowError, "out of range");
  return false;
}

static bool read_int(PyObject* object, long* value) {
  return read_integer(object, INT_MIN, INT_MAX, value);
}

static bool read_double(PyObject* object, double* value) {
  *value = PyFloat_AsDouble(object);
  return *value != -1 || !PyErr_Occurred();
}

FASTCALL(answer) { return has_count(count, 0) ? PyLong_FromLong(bench_answer()) : NULL; }

FASTCALL(add) {
  long a, b;
  if (!has_count(count, 2) || !read_int(arguments[0], &a) || !read_int(arguments[1], &b))
    return NULL;
  return PyLong_FromLong(bench_add(a, b));
}

FASTCALL(mixed) {
  long a, c, e, g, h;
  double b, d, f;
  const bool read =
      has_count(count, 8) && read_int(arguments[0], &a) && read_double(arguments[1], &b) &&
      read_integer(arguments[2], INT64_MIN, INT64_MAX, &c) && read_double(arguments[3], &d) &&
      read_integer(arguments[4], 0, UINT8_MAX, &e) && read_double(arguments[5], &f) &&
      read_integer(arguments[6], INT16_MIN, INT16_MAX, &g) &&
      read_integer(arguments[7], 0, UINT32_MAX, &h);
  return read ? PyFloat_FromDouble(bench_mixed(a, b, c, d, e, f, g, h)) : NULL;
}

FASTCALL(twelve) {
  long v[12];
  if (!has_count(count, 12)) return NULL;
  for (int index = 0; index < 12; ++index) {
    if (!read_integer(arguments[index], INT64_MIN, INT64_MAX, &v[index])) return NULL;
  }
  return PyLong_FromLong(
      bench_twelve(v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11]));
}

FASTCALL(length) {
  Py_ssize_t size;
  const char* text = has_count(count, 1) ? PyUnicode_AsUTF8AndSize(arguments[0], &size) : NULL;
  if (text == NULL) return NULL;
  if (strlen(text) != (size_t)size) return PyErr_Format(PyExc_ValueError, "embedded NUL");
  return PyLong_FromSize_t(bench_length(text));
}

FASTCALL(greeting) { return has_count(count, 0) ? PyUnicode_FromString(bench_greeting()) : NULL; }

FASTCALL(ends) {
  Py_buffer view;
  if (!has_count(count, 1) || PyObject_GetBuffer(arguments[0], &view, PyBUF_SIMPLE) < 0)
    return NULL;
  const int result = bench_ends(view.buf, view.len);
  PyBuffer_Release(&view);
  return PyLong_FromLong(result);
}

FASTCALL(split) {
  long value;
  int low;
  if (!has_count(count, 1) || !read_int(arguments[0], &value)) return NULL;
  PyObject* first = PyLong_FromLong(bench_split(value, &low));
  PyObject* second = PyLong_FromLong(low);
  PyObject* pair = first != NULL && second != NULL ? PyTuple_Pack(2, first, second) : NULL;
  Py_XDECREF(first);
  Py_XDECREF(second);
  return pair;
}

typedef struct {
  PyObject base;
  Vec2 value;
} VectorObject;

static PyTypeObject vector_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "python_extension.Vec2",
    .tp_basicsize = sizeof(VectorObject),
    .tp_members = (PyMemberDef[]){{"x", T_DOUBLE, offsetof(VectorObject, value.x)},
                                  {"y", T_DOUBLE, offsetof(VectorObject, value.y)},
                                  {NULL}},
};

static PyObject* wrap_vector(Vec2 value) {
  VectorObject* object = PyObject_New(VectorObject, &vector_type);
  if (object != NULL) object->value = value;
  return (PyObject*)object;
}

static bool read_vector(PyObject* object, const Vec2** value) {
  if (!PyObject_TypeCheck(object, &vector_type)) {
    PyErr_SetString(PyExc_TypeError, "expected a Vec2");
    return false;
  }
  *value = &((VectorObject*)object)->value;
  return true;
}

FASTCALL(vector) {
  Vec2 value;
  const bool read = has_count(count, 2) && read_double(arguments[0], &value.x) &&
                    read_double(arguments[1], &value.y);
  return read ? wrap_vector(value) : NULL;
}

FASTCALL(dot) {
  const Vec2 *a, *b;
  const bool read =
      has_count(count, 2) && read_vector(arguments[0], &a) && read_vector(arguments[1], &b);
  return read ? PyFloat_FromDouble(bench_dot(*a, *b)) : NULL;
}

FASTCALL(plus) {
  const Vec2 *a, *b;
  const bool read =
      has_count(count, 2) && read_vector(arguments[0], &a) && read_vector(arguments[1], &b);
  return read ? wrap_vector(bench_plus(*a, *b)) : NULL;
}

FASTCALL(norm) {
  const Vec2* a;
  return has_count(count, 1) && read_vector(arguments[0], &a) ? PyFloat_FromDouble(bench_norm(a))
                                                              : NULL;
}

static PyObject* current_callback;

static int call_back(int value) {
  PyObject* argument = PyErr_Occurred() ? NULL : PyLong_FromLong(value);
  if (argument == NULL) return 0;
  PyObject* returned = PyObject_CallOneArg(current_callback, argument);
  Py_DECREF(argument);
  long result;
  const bool read = returned != NULL && read_int(returned, &result);
  Py_XDECREF(returned);
  return read ? result : 0;
}

static PyObject* with_callback(int (*function)(int (*)(int), int), PyObject* const* arguments,
                               Py_ssize_t count) {
  long value;
  if (!has_count(count, 2) || !read_int(arguments[1], &value)) return NULL;
  PyObject* outer = current_callback;
  current_callback = arguments[0];
  const int result = function(call_back, value);
  current_callback = outer;
  return PyErr_Occurred() ? NULL : PyLong_FromLong(result);
}

FASTCALL(apply) { return with_callback(bench_apply, arguments, count); }

FASTCALL(total) { return with_callback(bench_total, arguments, count); }

typedef struct {
  PyObject base;
  Cell* cell;
} CellObject;

static PyObject* peek(PyObject* self, PyObject* argument) {
  long offset;
  if (!read_int(argument, &offset)) return NULL;
  return PyLong_FromLong(bench_peek(((CellObject*)self)->cell, offset));
}

static void drop_cell(PyObject* self) {
  bench_drop(((CellObject*)self)->cell);
  PyObject_Free(self);
}

static PyTypeObject cell_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "python_extension.Cell",
    .tp_basicsize = sizeof(CellObject),
    .tp_dealloc = drop_cell,
    .tp_methods = (PyMethodDef[]){{"peek", peek, METH_O}, {NULL}},
};

FASTCALL(cell) {
  long value;
  if (!has_count(count, 1) || !read_int(arguments[0], &value)) return NULL;
  CellObject* object = PyObject_New(CellObject, &cell_type);
  if (object != NULL) object->cell = bench_cell(value);
  return (PyObject*)object;
}

FASTCALL(check) {
  long value;
  if (!has_count(count, 1) || !read_int(arguments[0], &value)) return NULL;
  const int status = bench_check(value);
  if (status != 0) return PyErr_Format(PyExc_RuntimeError, "failed with %d", status);
  Py_RETURN_NONE;
}

FASTCALL(copy) {
  if (!has_count(count, 0)) return NULL;
  char* text = bench_copy();
  if (text == NULL) return PyErr_NoMemory();
  PyObject* result = PyUnicode_FromString(text);
  bench_release(text);
  return result;
}

#define METHOD(name, function) {name, (PyCFunction)(void (*)(void))function, METH_FASTCALL}

static PyMethodDef functions[] = {
    METHOD("answer", answer),
    METHOD("add", add),
    METHOD("mixed", mixed),
    METHOD("twelve", twelve),
    METHOD("length", length),
    METHOD("greeting", greeting),
    METHOD("ends", ends),
    METHOD("split", split),
    METHOD("Vec2", vector),
    METHOD("dot", dot),
    METHOD("plus", plus),
    METHOD("norm", norm),
    METHOD("apply", apply),
    METHOD("total", total),
    METHOD("total_here", total),
    METHOD("cell", cell),
    METHOD("check", check),
    METHOD("copy", copy),
    {NULL},
};

PyMODINIT_FUNC PyInit_python_extension(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "python_extension", NULL, -1, functions};
  if (PyType_Ready(&vector_type) < 0 || PyType_Ready(&cell_type) < 0) return NULL;
  return PyModule_Create(&definition);
}
