#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

#include "work.h"

static const char script[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local function counter() local n = 0 return function(by) n = n + by return n end end\n"
    "local sum = 0\n"
    "for round = 1, ... do\n"
    "  sum = sum + fib(21)\n"
    "  local sieve = {}\n"
    "  for i = 2, 20000 do sieve[i] = true end\n"
    "  for i = 2, 141 do if sieve[i] then for j = i * i, 20000, i do sieve[j] = false end end end\n"
    "  for i = 2, 20000 do if sieve[i] then sum = sum + i end end\n"
    "  local words, seen, add = {}, {}, counter()\n"
    "  for i = 1, 1500 do words[i] = string.format('%s-%d', ('w'):rep(i % 7), i * 7919 % 1009) end\n"
    "  table.sort(words)\n"
    "  for word in table.concat(words, ' '):gmatch('%S+') do seen[word] = (seen[word] or 0) + 1 sum = sum + add(#word) end\n"
    "  local x = 0.0\n"
    "  for i = 1, 10000 do local p = {x = i, y = i + 0.5} x = x + math.sqrt(p.x * p.x + p.y * p.y) end\n"
    "  sum = (sum + math.floor(x)) % 1000000007\n"
    "end\n"
    "return sum\n";

uint32_t work(int scale) {
  lua_State *state = luaL_newstate();
  luaL_requiref(state, "_G", luaopen_base, 1);
  luaL_requiref(state, "string", luaopen_string, 1);
  luaL_requiref(state, "table", luaopen_table, 1);
  luaL_requiref(state, "math", luaopen_math, 1);
  if (luaL_loadstring(state, script) != LUA_OK) abort();
  lua_pushinteger(state, scale);
  if (lua_pcall(state, 1, 1, 0) != LUA_OK) abort();
  return (uint32_t)lua_tointeger(state, -1);
}
