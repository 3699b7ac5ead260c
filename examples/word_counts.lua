-- Counts the words of a text in SQLite: statements, a transaction, a function and an aggregate.
local sqlite = require("isthmus").load("sqlite")

local text = "the ships go through the canal and the canal goes through the isthmus"
local longest = {}

local function reverse(context, arguments)
  context:result_text(arguments[1]:value_text():reverse())
end

local function consider(step, arguments)
  local group, word = step:group(), arguments[1]:value_text()
  if #word > #(longest[group] or "") then longest[group] = word end
end

local function conclude(context)
  local group = context:final_group()
  context:result_text(longest[group] or "")
  if group then longest[group] = nil end
end

local function show(values, names)
  print(names[1] .. ": " .. values[1])
  return 0
end

local query
do
  local db <close> = sqlite.open(":memory:")
  db:exec("create table words(word text not null)", nil)
  local insert = db:prepare_v2("insert into words values (?)")
  db:begin()
  for word in text:gmatch("%a+") do
    insert:bind_text(1, word)
    insert:step()
    insert:reset()
  end
  db:commit()

  db:create_function_v2("reverse", 1, reverse)
  db:create_aggregate("longest", 1, consider, conclude)
  query = db:prepare_v2("select word, count(*) as n from words group by word having n > 1")
  while query:step() == sqlite.ROW do
    print(query:column_text(0) .. " " .. query:column_int64(1))
  end
  db:exec("select reverse(longest(word)) as backwards from words", show)

  local _, failure = pcall(db.exec, db, "insert into words values (null)", nil)
  print("refused: " .. failure)
end

-- Closing the connection has finalized its statements.
local _, failure = pcall(query.step, query)
print("refused: " .. failure)
