-- What is particular to Lua. Prints one line for each case: its name, a tab, and `ok` or the error.
local isthmus = require("isthmus")
local lib = isthmus.load(arg[1])

local function case(name, body)
  local is_done, problem = pcall(body)
  print(name, is_done and "ok" or (tostring(problem):gsub("\n", " ")))
  io.stdout:flush()
end

local function raises(pattern, body, ...)
  local is_done, problem = pcall(body, ...)
  assert(not is_done, "it did not raise " .. pattern)
  assert(tostring(problem):find(pattern), tostring(problem))
  return problem
end

local function collect()
  for _ = 1, 4 do collectgarbage() end
end

case("a wrong use is a string that gives the caller's line", function()
  local line = debug.getinfo(1, "l").currentline + 1
  local problem = raises("TypeError: add", function() lib.add(1, {}) end)
  assert(type(problem) == "string" and problem:find("habits.lua:" .. line .. ":"), problem)
end)

case("the engine's errors are tables that also serve as text", function()
  local problem = raises("LinkError: .*absent", lib.absent)
  assert(problem.kind == "LinkError" and getmetatable(problem) == isthmus.LinkError)
  assert(problem.message:find("absent") and problem:find("absent"))
  assert(("why: " .. problem):find("^why: .*absent"))
  assert(raises("1:11: error", isthmus.declare, "const A = B").kind == "DeclarationError")
  assert(raises("none.ffi", isthmus.load, "./none.ffi").kind == "DeclarationError")
end)

case("the module refuses wrong types", function()
  raises("string expected", isthmus.declare)
  raises("string expected", isthmus.load, {})
  raises("function expected", isthmus.pin, 5)
  raises("TypeError", isthmus.sizeof)
  raises("NUL", isthmus.load, arg[1] .. "\0.txt")
end)

case("a library lists its names, and an unknown one is nil", function()
  local names = {}
  for name in pairs(lib) do names[name] = true end
  assert(names.add and names.LIMIT and names.Vec2 and names.absent and names.types)
  assert(lib.unknown == nil and lib[1] == nil and lib.Vec2 == lib.types.Vec2)
end)

case("calling with a colon is refused", function()
  raises("TypeError: add: expected 2 arguments", function() lib:add(1, 2) end)
end)

case("wide integers print, compare and pass", function()
  local digits = "-170141183460469231731687303715884105728"
  local lowest = lib.echo_i128(isthmus.integer(digits))
  assert(tostring(lowest) == digits and lowest == isthmus.integer(digits))
  assert(lowest < 0 and lowest < isthmus.integer("0x10000000000000000"))
  assert(math.type(lib.echo_i128(isthmus.integer("5"))) == "integer")
  assert(isthmus.integer("5") == 5)
  for _, wrong in ipairs({ "", "1.5", "12a", "--1", "1\0002", ("9"):rep(40) }) do
    raises("digits", isthmus.integer, wrong)
  end
end)

case("a buffer counts from one", function()
  local row = isthmus.buffer("u8", { 97, 0, 99 })
  local seen = {}
  for index, value in ipairs(row) do seen[index] = value end
  assert(#row == 3 and table.concat(seen, ",") == "97,0,99" and row[0] == nil and row[4] == nil)
  assert(row:bytes() == "a\0c" and row:bytes(2) == "\0c" and row:bytes(1, 0) == "")
  assert(select("#", table.unpack(row)) == 3 and row[1.0] == 97)
  raises("IndexError.*index 0", function() row[0] = 1 end)
  raises("outside", row.bytes, row, 1, 4)
  raises("integer", function() row.size = 1 end)
  raises("OverflowError.*element 2", isthmus.buffer, "u8", { 1, 256 })
  raises("pointers", row.bytes, isthmus.buffer(lib.Person, 1))
end)

case("pairs walks a buffer, as it does a list", function()
  local sum = 0
  for index, value in pairs(isthmus.buffer("i32", { 5, 7 })) do sum = sum + index * value end
  assert(sum == 19)
end)

case("pairs walks a struct's fields in order", function()
  local names = {}
  for name in pairs(lib.Person({ age = 3 })) do names[#names + 1] = name end
  assert(table.concat(names, ",") == "name,age")
end)

case("a table that is no list loses no element in silence", function()
  raises("sum_i32.*`data`", lib.sum_i32, { 1, nil, 3 })
  raises("sum_i32.*`data`", lib.sum_i32, { [0] = 1, 2 })
  raises("sum_i32.*`data`", lib.sum_i32, { 1, [5] = 2 })
end)

case("a table whose contents come from its metatable is not taken as empty", function()
  local list = setmetatable({}, { __index = { 1, 2 }, __len = function() return 2 end })
  local is_done, result = pcall(lib.sum_i32, list)
  assert(is_done and result == 3 or tostring(result):find("TypeError"), result)
  is_done, result = pcall(lib.sum_vectors, setmetatable({}, { __index = { x = 1 } }), {})
  assert(is_done and result.x == 1 or tostring(result):find("TypeError"), tostring(result))
end)

case("another module's userdata is never taken for ours", function()
  raises("TypeError", lib.sum_vectors, io.stdout, {})
  raises("TypeError", lib.sum_i32, io.stdout)
  raises("TypeError", lib.add, io.stdout, 1)
  raises("struct or buffer", isthmus.buffer("u8", 1).bytes, io.stdout)
  assert(lib.Vec2() ~= io.stdout)
end)

case("calls and callbacks run in coroutines", function()
  local next_sum = coroutine.wrap(function()
    local own = coroutine.running()
    for amount = 1, 2 do
      coroutine.yield(lib.apply_int(function(x)
        assert(coroutine.running() == own)
        return lib.add(x, amount)
      end, 10))
    end
  end)
  assert(next_sum() == 11 and lib.add(1, 1) == 2 and next_sum() == 12)
  assert(lib.apply_int(function(x) return coroutine.wrap(lib.add)(x, 1) end, 1) == 2)
end)

case("a yield across C raises, and the state goes on", function()
  raises("yield", coroutine.wrap(function() lib.apply_int(coroutine.yield, 1) end))
  assert(lib.apply_int(math.abs, -1) == 1)
end)

case("a callback outlives the coroutine that passed it", function()
  local task
  coroutine.wrap(function()
    lib.save(function(x) return x + 1 end)
    task = lib.Task({ apply = function(x) return x + 2 end })
  end)()
  collect()
  assert(lib.run_saved(1) == 2 and coroutine.wrap(lib.run_task)(task) == 2)
end)

case("a callback's error value is raised as it is", function()
  local own = {}
  assert(select(2, pcall(lib.apply_int, function() error(own) end, 1)) == own)
  local is_done, problem = pcall(lib.apply_int, function() error(nil) end, 1)
  assert(not is_done and problem == nil)
end)

case("a global or capture-free function lasts, and a capturing one does not", function()
  local amount = 1
  local function capturing(x) return x + amount end
  raises("TypeError.*captures", lib.save, capturing)
  lib.save(function(x) return math.abs(x) end)
  assert(lib.run_saved(-2) == 2)
  lib.save(math.abs)
  assert(lib.run_saved(-3) == 3)
  rawset(_G, "stored_in_a_global", capturing)
  lib.save(capturing)
  amount = 5
  assert(lib.run_saved(1) == 6)
end)

case("functions with the same code and other globals stay apart", function()
  for amount = 1, 3 do
    local made = load("return function(x) return x + amount end", "", "t", { amount = amount })()
    lib.save(isthmus.pin(made))
    assert(lib.run_saved(0) == amount)
  end
end)

case("endless recursion through C raises", function()
  local function again(x) return lib.apply_int(again, x) end
  raises("overflow", again, 0)
end)

case("thousands of callbacks and errors leave memory flat", function()
  local function size_after(rounds)
    for amount = 1, rounds do
      assert(lib.apply_int(function(x) return x + amount end, 0) == amount)
      lib.run_task(lib.Task({ apply = function() return amount end }))
      lib.list_from(amount, false)
      pcall(lib.apply_int, error, amount)
      pcall(lib.measure_all, { "a" .. amount, amount })
    end
    collect()
    return collectgarbage("count")
  end
  local before = size_after(1500)
  assert(size_after(3000) - before < 100)
end)

case("a dropped library is collected, and what it gave still works", function()
  local watched = setmetatable({}, { __mode = "v" })
  local own = isthmus.load(arg[1])
  watched.library = own
  local total, vector, triple = own.sum_vectors, own.Vec2({ x = 1 }), own.tripler(true)
  own = nil
  collect()
  assert(watched.library == own)
  assert(total(vector, vector).x == 2 and triple(2) == 6)
end)

case("a cycle through a struct is collected", function()
  local watched = setmetatable({}, { __mode = "k" })
  do
    local task = lib.Task()
    task.apply = function() return task.argument end
    watched[task] = true
  end
  collect()
  assert(next(watched) == nil)
end)

case("a finalizer can use a library that is garbage too", function()
  local result
  local function leave_garbage()
    local holder = setmetatable({}, {
      __gc = function(self)
        result = self.own.apply_int(math.abs, self.own.Person({ age = -4 }).age)
      end,
    })
    holder.own = isthmus.load(arg[1])
  end
  leave_garbage()
  collect()
  assert(result == 4)
end)

case("a collection at every step harms no call", function()
  debug.sethook(function() collectgarbage() end, "cr")
  local is_done, problem = pcall(function()
    assert(lib.measure_all({ ("a"):rep(50), ("b"):rep(50) }) == 100)
    lib.give_person(function(person) assert(person.name == "Ann") end)
    assert(lib.let_change(function(vector) vector.y = 5 end).y == 5)
  end)
  debug.sethook()
  assert(is_done, problem)
end)

case("requiring the module again keeps old values working", function()
  local vector = lib.Vec2({ x = 1 })
  package.loaded.isthmus = nil
  local again = require("isthmus")
  assert(again.buffer(lib.Vec2, { vector })[1].x == 1)
  assert(getmetatable(raises("LinkError", lib.absent)) == isthmus.LinkError)
  assert(again.LinkError == isthmus.LinkError)
end)

case("a list is whole however Lua has stored it", function()
  for size = 0, 40 do
    local appended, backwards, shortened = {}, {}, {}
    for at = 1, size do appended[#appended + 1] = at end
    for at = size, 1, -1 do backwards[at] = at end
    for at = 1, 64 do shortened[at] = at end
    for at = 64, size + 1, -1 do shortened[at] = nil end
    assert(#shortened == size)
    for _, list in ipairs({ appended, backwards, shortened, table.pack(table.unpack(appended)) }) do
      assert(lib.sum_i32(list) == size * (size + 1) // 2)
    end
    shortened[size + 1] = 1000
    assert(lib.sum_i32(shortened) == size * (size + 1) // 2 + 1000)
    shortened[size + 3] = 1
    raises("not a sequence", lib.sum_i32, shortened)
  end
end)

case("a table with more than the list or the fields is refused", function()
  local list = { 1, 2, extra = 3 }
  raises("not a sequence", lib.sum_i32, list)
  list.extra = nil
  assert(lib.sum_i32(list) == 3)
  raises("metatable", lib.sum_i32, setmetatable({ 1 }, { __index = function() return 2 end }))
  raises("`Vec2` takes its fields by name, not by position.*it has x, y", lib.Vec2, { 1, 2 })
  raises("`a`.*by name", lib.sum_vectors, { 1, x = 2 }, {})
  raises("by name", lib.Vec2, { x = 2, [true] = 1 })
  raises("metatable", lib.Vec2, setmetatable({}, { __index = { x = 1 } }))
end)
