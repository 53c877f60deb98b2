package main

import (
	"context"
	"fmt"
	"os"

	"github.com/rules-pnacl/pnacl/host"

	"example.com/app/lua/lua"
	"example.com/app/must"
)

type state = host.Ptr[lua.LuaState]

// A call that raises a Lua error returns host.ErrUnwinding, which these pass on.
var functions = map[string]lua.LuaCFunction{
	"add": func(ctx context.Context, lib *lua.Library, L state) (int32, error) {
		var sum int64
		for i := range int32(2) {
			n, err := lib.LuaLCheckinteger(ctx, L, i+1)
			if err != nil {
				return 0, err
			}
			sum += n
		}
		return 1, lib.LuaPushinteger(ctx, L, sum)
	},
	"fail": func(ctx context.Context, lib *lua.Library, L state) (int32, error) {
		return lib.LuaLError(ctx, L, host.String("the host says: %s"), must.Get(must.Get(lib.LuaTolstring(ctx, L, 1, nil)).Text()))
	},
	"throw": func(ctx context.Context, lib *lua.Library, L state) (int32, error) {
		return lib.LuaError(ctx, L)
	},
	"pause": func(ctx context.Context, lib *lua.Library, L state) (int32, error) {
		return lib.LuaYieldk(ctx, L, must.Get(lib.LuaGettop(ctx, L)), 0, nil)
	},
	"apply": func(ctx context.Context, lib *lua.Library, L state) (int32, error) {
		if err := lib.LuaCallk(ctx, L, must.Get(lib.LuaGettop(ctx, L))-1, lua.LUA_MULTRET, 0, nil); err != nil {
			return 0, err
		}
		return lib.LuaGettop(ctx, L)
	},
	"guard": func(ctx context.Context, lib *lua.Library, L state) (int32, error) {
		status := must.Get(lib.LuaPcallk(ctx, L, must.Get(lib.LuaGettop(ctx, L))-1, lua.LUA_MULTRET, 0, 0, nil))
		must.Succeed(lib.LuaPushinteger(ctx, L, int64(status)))
		return lib.LuaGettop(ctx, L)
	},
}

func main() {
	ctx := context.Background()
	lib := must.Get(lua.New(ctx, host.WithStdout(os.Stdout)))
	L := must.Get(lib.LuaLNewstate(ctx))
	must.Succeed(lib.LuaLOpenlibs(ctx, L))
	for name, f := range functions {
		must.Succeed(lib.LuaPushcclosure(ctx, L, must.Get(lib.NewLuaCFunction(f)), 0))
		must.Succeed(lib.LuaSetglobal(ctx, L, host.String(name)))
	}
	script := must.Get(os.ReadFile("script.lua"))
	status := must.Get(lib.LuaLLoadbufferx(ctx, L, host.In(script), uint32(len(script)), host.String("=script"), nil))
	if status == lua.LUA_OK {
		status = must.Get(lib.LuaPcallk(ctx, L, 0, 0, 0, 0, nil))
	}
	message := must.Get(must.Get(lib.LuaTolstring(ctx, L, -1, nil)).Text())
	must.Succeed(lib.Close())
	fmt.Printf("status %d: %s\n", status, message)
}
