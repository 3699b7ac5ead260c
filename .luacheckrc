std = "lua54"
max_line_length = 100
-- A function stored in a global is what Isthmus accepts as a plain callback.
allow_defined_top = true
