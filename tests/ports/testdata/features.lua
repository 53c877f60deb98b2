-- Errors, which Lua builds on longjmp.
print(pcall(error, {}) == false, select(2, pcall(error, "plain", 0)))
print(xpcall(function() return 1 // 0 end, function(e) return e:match("attempt.*") end))
local function endless(n) return 1 + endless(n + 1) end
print(select(2, pcall(endless, 1)):match("stack overflow"))
print(pcall(table.sort, {3, 2, 1}, function() error("from C and back", 0) end))
print(load("return " .. ("("):rep(1000) .. "1" .. (")"):rep(1000)) == nil)

-- Closures and coroutines.
local function counter()
  local n = 0
  return function() n = n + 1; return n end
end
local a, b = counter(), counter()
print(a(), a(), b())
local squares = coroutine.wrap(function()
  for i = 1, 3 do pcall(coroutine.yield, i * i) end
end)
print(squares(), squares(), squares())
do
  local guard <close> = setmetatable({}, {__close = function() print("closed") end})
end

-- Strings.
print(("%5d|%-8s|%x|%.3f|%g|%e|%a|%q"):format(42, "left", 255, math.pi, 1e100, 1 / 3, 0.1, "a\nb"))
print(("hello world"):gsub("(%w+)", string.upper), utf8.char(233, 0x4e16), ("x"):rep(3, ","))
print(string.unpack("<i8d", string.pack("<i8d", math.mininteger, 2.5)))
print(tonumber("0x1p-2"), tonumber("1e308"), tonumber("z", 36), math.tointeger(2 ^ 53))

-- Maths. Two C libraries need not agree in the last place.
print(math.maxinteger + 1 == math.mininteger, -7 // 2, -7 % 3, 5.5 % -2, 1 << 63, math.fmod(-7, 3))
for _, name in ipairs{"sin", "cos", "tan", "atan", "exp", "log", "sqrt", "floor", "ceil"} do
  print(name, ("%.13g %.13g"):format(math[name](0.7), math[name](123.456)))
end
math.randomseed(1)
print(math.random(1000), math.random(1000), 2 ^ 0.5 * 2 ^ 0.5 > 2, 1 / 0)

-- Tables and the collector.
local numbers = {}
for i = 1, 50000 do numbers[i] = tostring(i * 7919 % 10007) end
table.sort(numbers)
print(#table.concat(numbers), numbers[1], numbers[#numbers])
local weak = setmetatable({{}}, {__mode = "v"})
collectgarbage()
print(weak[1])

-- Files.
local file = assert(io.open("lines.tmp", "w+"))
file:write("first\n", 2.5, " ", 17, "\nlast")
print(file:seek("end"), file:seek("set"), file:read("l", "n", "n", "a"))
file:close()
assert(os.rename("lines.tmp", "moved.tmp"))
for line in io.lines("moved.tmp") do print(#line) end
print(os.remove("moved.tmp"), io.open("moved.tmp"))
print(os.date("!%Y-%m-%d %H:%M", 2 ^ 32), os.time() > 1e9)
