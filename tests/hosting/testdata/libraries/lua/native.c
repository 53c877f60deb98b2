#include <lauxlib.h>
#include <lualib.h>

static int add(lua_State *L) {
  lua_Integer a = luaL_checkinteger(L, 1), b = luaL_checkinteger(L, 2);
  lua_pushinteger(L, a + b);
  return 1;
}

static int fail(lua_State *L) { return luaL_error(L, "the host says: %s", lua_tostring(L, 1)); }
static int throw(lua_State *L) { return lua_error(L); }
static int pause(lua_State *L) { return lua_yield(L, lua_gettop(L)); }

static int apply(lua_State *L) {
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static int guard(lua_State *L) {
  lua_pushinteger(L, lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0));
  return lua_gettop(L);
}

int main(void) {
  static const luaL_Reg functions[] = {{"add", add}, {"fail", fail}, {"throw", throw}, {"pause", pause}, {"apply", apply}, {"guard", guard}, {0, 0}};
  static char script[1 << 16];
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  for (const luaL_Reg *f = functions; f->name; f++) lua_register(L, f->name, f->func);
  int status = luaL_loadbuffer(L, script, fread(script, 1, sizeof script, fopen("script.lua", "r")), "=script");
  if (status == LUA_OK) status = lua_pcall(L, 0, 0, 0);
  printf("status %d: %s\n", status, lua_tostring(L, -1));
}
