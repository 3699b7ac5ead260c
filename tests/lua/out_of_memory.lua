-- Runs each action with its first allocation failing, then its second, and so on until it succeeds.
local isthmus = require("isthmus")
local lib = isthmus.load(arg[1])
local fail_after = assert(package.loadlib(arg[2], "fail_after"))
local recover = assert(package.loadlib(arg[2], "recover"))
local long = ("é"):rep(2000)

local actions = {
  function() return isthmus.load(arg[1]).Vec2({ x = 1 }).x == 1 end,
  function() return isthmus.declare("extern fn abs(x: c_int) -> c_int").abs(-1) == 1 end,
  function() return select(2, pcall(isthmus.declare, "const A = B")).kind == "DeclarationError" end,
  function() return select(2, pcall(lib.add, 1, long)):find("TypeError") end,
  function() return select(2, pcall(lib.absent)).kind == "LinkError" end,
  function() return lib.echo(long) == long and lib.echo_wide(long) == long end,
  function() return lib.measure_all({ long, "b" }) == 4001 end,
  function() return #lib.squares(2000) == 2000 end,
  function() return tostring(lib.echo_i128(isthmus.integer("0x10000000000000000"))) end,
  function() return tostring(lib.sum_vectors({ x = 1 }, lib.Vec2())):find("x=1") end,
  function() return lib.person_named("Ann").name == "Ann" end,
  function() return lib.list_from(1, false).next.next.value == 3 end,
  function() return isthmus.buffer(lib.Person, { { name = long } })[1].name == long end,
  function() return lib.tripler(true)(2) == 6 end,
  function() return lib.apply_int(function(x) return #long:rep(x) end, 2) == 8000 end,
  function() return lib.let_change(function(vector) vector.y = 5 end).y == 5 end,
  function() return lib.run_task({ apply = function() return #long:rep(2) end }) == 8000 end,
  function()
    lib.save(isthmus.pin(function() return #long:rep(2) end))
    return lib.run_saved(0) == 8000
  end,
}

-- These actions catch their own error, so running out of memory shows as a wrong answer.
local catches = { [3] = true, [4] = true, [5] = true }

for index, action in ipairs(actions) do
  local allowed = 0
  while true do
    fail_after(allowed)
    local is_done, result = pcall(action)
    recover()
    if is_done and result then break end
    assert(catches[index] or result == "not enough memory", index .. ": " .. tostring(result))
    allowed = allowed + 1
    assert(allowed < 2000, index .. " never succeeds")
  end
  assert(allowed > 0, index .. " allocates nothing")
end
print(#actions)
