"""libraries/cairo.ffi, used well and misused."""

import io
from concurrent.futures import ThreadPoolExecutor

import harness
from ownership.hosts import in_each_host, in_python
from ownership.scenario import Boom, Record, collect, outcome, raises

import isthmus


def canvas(cairo):
    image = cairo.image_surface_create(cairo.FORMAT_A8, 4, 1)
    return image, image.create()


def append(got, data):
    got.data += data
    return 0


@in_each_host
def test_paths_are_transformed_clipped_and_dashed(cairo):
    image, pen = canvas(cairo)
    pen.translate(1, 0)
    assert pen.user_to_device(1, 1) == (2, 1)
    pen.rectangle(0, 0, 2, 1)
    assert pen.fill_extents() == (0, 0, 2, 1)
    path = pen.copy_path()
    pen.clip()
    pen.paint()
    assert image.image_surface_get_data() == b"\0\xff\xff\0"
    image, pen = canvas(cairo)
    pen.append_path(path)
    assert pen.in_fill(0.5, 0.5) == 1
    pen.new_path()
    pen.set_dash([1, 1], 0)
    pen.move_to(0, 0.5)
    pen.line_to(4, 0.5)
    pen.stroke()
    assert image.image_surface_get_data() == b"\xff\0\xff\0"


@in_each_host
def test_a_failure_raises_at_once_with_its_code(cairo, folder):
    _, pen = canvas(cairo)
    with raises("StatusError", "without matching") as failure:
        pen.restore()
    assert failure.code == cairo.STATUS_INVALID_RESTORE
    with raises("StatusError", "without matching"):
        pen.paint()
    with raises("StatusError") as failure:
        cairo.image_surface_create(cairo.FORMAT_A8, -1, 1)
    assert failure.code == cairo.STATUS_INVALID_SIZE
    with raises("StatusError", "file not found"):
        cairo.image_surface_create_from_png(folder + "/missing.png")
    with raises("StatusError", "pattern type"):
        cairo.pattern_create_rgba(0, 0, 0, 1).pattern_add_color_stop_rgb(0, 0, 0, 0)


@in_each_host
def test_what_cairo_does_not_check_is_required(cairo, libm):
    image, pen = canvas(cairo)
    with raises("ValueError", "requires"):
        pen.set_operator(99)
    with raises("ValueError", "requires"):
        pen.arc(0, 0, 1, 0, libm.sqrt(-1))
    with raises("ValueError", "requires"):
        pen.line_to(1e30, 0)
    with raises("ValueError", "requires"):
        image.surface_finish()
    with raises("ValueError", "requires"):
        image.pdf_surface_set_size(1, 1)
    image.close()
    with raises("ClosedError"):
        pen.paint()


@in_each_host
def test_the_callers_pixels_last_while_cairo_refers_to_them(cairo):
    memory = isthmus.buffer("u8", 4)
    with raises("ValueError", "data"):
        cairo.image_surface_create_for_data(memory, cairo.FORMAT_A8, 4, 2)
    pixels = cairo.image_surface_create_for_data(memory, cairo.FORMAT_A8, 4, 1)
    pen = pixels.pixels_create()
    pen.rectangle(3, 0, 1, 1)
    pen.fill()
    assert bytes(memory) == b"\0\0\0\xff"
    image, pen = canvas(cairo)
    pen.set_source_pixels(pixels, -1, 0)
    with raises("TypeError"):
        cairo.pattern_create_for_surface(pixels)
    pixels.close()
    del memory, pixels
    collect()
    pen.paint()
    assert image.image_surface_get_data() == b"\0\0\xff\0"


def test_a_context_keeps_only_the_pixels_that_it_can_still_paint():
    cairo = isthmus.load("cairo")
    image, pen = canvas(cairo)
    saved, passed, last = (bytearray([level] * 4) for level in (255, 2, 3))

    def paint_from(memory):
        with cairo.image_surface_create_for_data(memory, cairo.FORMAT_A8, 4, 1) as pixels:
            pen.set_source_pixels(pixels, 0, 0)

    paint_from(saved)
    pen.save()
    paint_from(passed)
    paint_from(last)
    passed.clear()
    with raises("BufferError"):
        saved.clear()
    pen.restore()
    pen.paint()
    assert image.image_surface_get_data() == b"\xff" * 4
    paint_from(bytearray(4))
    saved.clear()
    last.clear()


@in_each_host
def test_documents_are_written_to_a_callback(cairo):
    got = Record(data=b"")
    for create in [cairo.pdf_surface_create_for_stream, cairo.svg_surface_create_for_stream]:
        document = create(lambda data: append(got, data), 100, 100)
        pen = document.create()
        pen.paint()
        pen.show_page()
        with raises("ValueError", "requires"):
            document.image_surface_get_data()
        document.surface_finish()
        with raises("StatusError", "finished"):
            pen.paint()
    for mark in [b"%PDF-", b"%%EOF", b"</svg>"]:
        assert mark in got.data


@in_each_host
def test_a_documents_callback_cannot_draw_on_it(cairo):
    state = Record(pen=None, seen="")

    def meddle(_):
        if state.pen is not None:
            state.seen = outcome(cairo.paint, state.pen)
        return 0

    document = cairo.pdf_surface_create_for_stream(meddle, 100, 100)
    state.pen = document.create()
    document.surface_finish()
    assert state.seen == "BusyError"
    document.close()


@in_each_host
def test_a_callback_that_raises_ends_the_png(cairo):
    def fail(_):
        raise Boom("no disk")

    image, _ = canvas(cairo)
    with raises("Boom", "no disk"):
        image.surface_write_to_png_stream(fail)
    with raises("Boom", "no disk"):
        cairo.image_surface_create_from_png_stream(fail)


@in_python
def test_a_png_is_read_back_from_memory(cairo):
    image, got = cairo.image_surface_create(cairo.FORMAT_ARGB32, 2, 2), Record(data=b"")
    image.create().paint_with_alpha(0.5)
    image.surface_write_to_png_stream(lambda data: append(got, data))
    source = io.BytesIO(got.data)

    def read(room):
        for index, byte in enumerate(source.read(len(room))):
            room[index] = byte
        return 0

    copy = cairo.image_surface_create_from_png_stream(read)
    assert copy.image_surface_get_data() == image.image_surface_get_data() != bytes(16)


@in_python
def test_a_files_own_methods_serve_as_streams(cairo):
    svg, png = io.BytesIO(), io.BytesIO()
    document = cairo.svg_surface_create_for_stream(svg.write, 100, 100)
    document.create().paint()
    document.surface_finish()
    assert svg.getvalue().rstrip().endswith(b"</svg>")
    canvas(cairo)[0].surface_write_to_png_stream(png.write)
    png.seek(0)
    assert cairo.image_surface_create_from_png_stream(png.readinto).image_surface_get_data()
    with raises("StatusError", "failed"):
        cairo.image_surface_create_from_png_stream(lambda _: 50)


@in_python
def test_another_thread_is_refused(cairo):
    _, pen = canvas(cairo)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(outcome, pen.paint).result() == "BusyError"


def test_text_is_measured_and_drawn():
    """With the font that is built in, and apart from the leak check: cairo keeps its fonts."""
    program = """
import isthmus
cairo = isthmus.load("cairo")
image = cairo.image_surface_create(cairo.FORMAT_A8, 40, 20)
pen = image.create()
pen.select_font_face("@cairo:", cairo.FONT_SLANT_NORMAL, cairo.FONT_WEIGHT_BOLD)
pen.set_font_size(16)
pen.move_to(0, pen.font_extents().ascent)
pen.show_text("Hi")
print(pen.text_extents("Hi").x_advance > pen.text_extents("H").x_advance > 0)
print(max(image.image_surface_get_data()) > 128)
"""
    assert harness.output_of(harness.python("-c", program)) == "True\nTrue\n"


@in_python
def test_pixels_that_cairo_cleared_and_the_caller_then_filled_are_not_taken_for_clear(cairo):
    memory = bytearray(4)
    pixels = cairo.image_surface_create_for_data(memory, cairo.FORMAT_A8, 4, 1)
    pen = pixels.pixels_create()

    def clear_and_fill():
        pen.set_operator(cairo.OPERATOR_CLEAR)
        pen.paint()
        assert memory == bytes(4)
        pixels.pixels_flush()
        memory[:] = b"\xff" * 4

    clear_and_fill()
    clear_and_fill()
    pen.set_operator(cairo.OPERATOR_OVER)
    pen.set_source_rgba(0, 0, 0, 0.5)
    pen.paint()
    assert memory == b"\xff" * 4
