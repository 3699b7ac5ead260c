-- Calls the system's zlib and libm from Lua.
local isthmus = require("isthmus")

local here = arg[0]:match("^(.*/)") or "./"
local z = isthmus.load(here .. "checksum.ffi")
local m = isthmus.load(here .. "math.ffi")

print("zlib version:", z.zlibVersion())
print("crc32 of hello:", z.crc32(0, "hello"))
print("hypot(3, 4):", m.hypot(3, 4))
print("frexp(48):", m.frexp(48))

local _, message = pcall(m.ldexp, 1, (1 << 32) + 5)
print("refused:", message)
