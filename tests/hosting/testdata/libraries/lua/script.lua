local function uncaught() fail("uncaught") end
-- The host supplies add, fail, throw, apply, guard and pause.
print(add(2, 3), add(1 << 40, -1), add("4", 5.0))
print(pcall(add, 1, {}))
print(pcall(fail, "no"))
print(select(2, pcall(throw, {code = 7})).code)

-- Errors pass through the host's frames, or stop in one.
print(apply(string.rep, "ab", 3, "-"))
print(pcall(apply, error, "through one"))
print(pcall(apply, apply, apply, fail, "through three"))
print(guard(error, "caught by the host"))
print(guard(apply, guard, apply, fail, "caught in the middle"))
print(xpcall(apply, function(message) return apply(string.upper, message) end, fail, "handled"))
print(pcall(apply, function()
  local _ <close> = setmetatable({}, {__close = function(_, e) print("closing", add(1, 1), e) end})
  throw("past a variable")
end))

local function deep(n) if n == 0 then fail("at the bottom") end return apply(deep, n - 1) end
print(pcall(deep, 150))
print(pcall(deep, 1000))

local t = {5, 3, 9, 1, 7}
table.sort(t, function(a, b) return add(a, -b) < 0 end)
print(table.concat(t, " "), pcall(table.sort, t, fail))
print((("1 22 333"):gsub("%d+", function(n) return add(n, 1) end)))

-- A yield leaves the host's frame by longjmp too.
local co = coroutine.wrap(function() for i = 1, 3 do print("resumed with", pause(i, i * i)) end return "done" end)
for i = 1, 4 do print(co(i)) end
print(coroutine.resume(coroutine.create(apply), pause))

-- The stack is whole after many errors.
local sum = 0
for i = 1, 200 do sum = sum + select(2, pcall(apply, throw, i)) end
print(sum, string.format("%.6f", math.sin(1)))
uncaught()
