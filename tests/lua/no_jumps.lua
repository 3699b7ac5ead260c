-- Runs out of memory while C is on the stack, and sees that each of C's functions still returns.
local lib = require("isthmus").declare("// @link: " .. arg[1] .. [[

  extern var unfinished: c_int
  extern fn call_back(callback: scoped fn() -> c_int) -> c_int
  extern fn call_back_on_thread(callback: scoped fn() -> c_int) blocking
]])
local fail_after = assert(package.loadlib(arg[1], "fail_after"))
local recover = assert(package.loadlib(arg[1], "recover"))
local use_up_references = assert(package.loadlib(arg[1], "use_up_references"))

local function exhaust() pcall(use_up_references, 0) end
local function returns_zero() return 0 end

local actions = {
  function() lib.call_back(function() exhaust() error(true) end) end,
  function() lib.call_back(function() exhaust() return 1.0 end) end,
  function() lib.call_back_on_thread(function() exhaust() error(true) end) end,
  function()
    lib.call_back_on_thread(returns_zero)
    fail_after(0)
    lib.call_back_on_thread(returns_zero)
  end,
}

for index, action in ipairs(actions) do
  local is_done, problem = pcall(action)
  recover()
  assert(is_done or problem == "not enough memory", index .. ": " .. tostring(problem))
  assert(lib.unfinished == 0, index .. " jumped over C")
  assert(lib.call_back(function() return 7 end) == 7)
end
print(#actions)
