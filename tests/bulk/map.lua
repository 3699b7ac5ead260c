-- What is Lua's own in `map`.
local isthmus = require("isthmus")
local lib = isthmus.load(arg[1])
local map = isthmus.map

local function holds(buffer, expected)
  local items = {}
  for index = 1, #buffer do
    items[index] = tostring(buffer[index])
  end
  assert(table.concat(items, " ") == expected, table.concat(items, " "))
end

local function fails(words, ...)
  local is_done, failure = pcall(map, ...)
  assert(not is_done and tostring(failure):find(words, 1, true), tostring(failure))
  return failure
end

holds(map(lib.add, { 1, 2 }, isthmus.buffer("i32", { 10, 20 })), "11 22")
holds(map(lib.add, {}, 1), "")
holds(map(lib.add, { 1, 2 }, 1, nil), "2 3")
holds(map(lib.either, "\0\1", false), "false true")
holds(map(lib.triple, { 1, 2 }), "3.0 6.0")
holds(map(lib.adder(), { 1 }, 2), "3")
assert(map(lib.add, 1, 2) == 3)
assert(map(lib.scale, { x = 1, y = 2 }, { 2, 3 })[2].y == 6)
assert(select("#", map(lib.note, { 1 })) == 0)

local out = isthmus.buffer("c_int", 2)
assert(rawequal(map(lib.add, { 1, 2 }, 1, { out = out }), out))
holds(out, "2 3")
local quotients, rests = map(lib.divide, { 7, 8 }, 2, { out = table.pack(nil, out) })
holds(quotients, "3 4")
holds(rests, "1 0")
assert(rawequal(rests, out))
holds(map(lib.meet, { 2, 2 }, { threads = 2 }), "true true")

fails("at index 2: positive: the arguments break", lib.positive, { 1, 0 })
local failure = fails("at index 3: divide failed", lib.divide, 9, { 1, 2, 0 })
assert(failure.index == 3 and failure.code == 7 and failure.message == "nine by zero")
assert(getmetatable(failure) == isthmus.StatusError)
fails("parameter `a`, element 2", lib.add, { 1, "2" }, 1)
fails("no option `thread`", lib.add, { 1 }, 1, { thread = 2 })
fails("expected 2 arguments", lib.add, { 1 }, 1, { 1 })
fails("which is read-only", lib.either, { true }, true, { out = "x" })
fails("map: expected a function of a library", print, { 1 })
fails("map: expected a function of a library")

lib.set_hook(function(number)
  collectgarbage()
  assert(number < 3, "too many")
  return number * 2
end)
holds(map(lib.hooked, { 1, 2 }), "2 4")
lib.take_calls()
fails("too many", lib.hooked, { 1, 3, 2 })
assert(lib.take_calls() == 2)
print("done")
