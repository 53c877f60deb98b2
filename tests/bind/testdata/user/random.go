package main

import (
	"fmt"
	"math/rand/v2"
	"reflect"

	"example.com/user/random"
)

// randomStructs has the C compiler judge each member of structs that the test made up.
// Member7(v, 2) returns v.m2 of the seventh struct, and Echo7 returns v.
func randomStructs() {
	lib := must(random.New(ctx))
	defer lib.Close()
	call := func(name string, args ...reflect.Value) reflect.Value {
		results := reflect.ValueOf(lib).MethodByName(name).Call(append([]reflect.Value{reflect.ValueOf(ctx)}, args...))
		same(results[1].Interface(), nil)
		return results[0]
	}
	source := rand.New(rand.NewPCG(1, 2))
	for i := range random.STRUCTS {
		v := reflect.New(reflect.ValueOf(lib).MethodByName(fmt.Sprint("Echo", i)).Type().In(1))
		count := int(must(lib.Members(ctx, int32(i))))
		for range 3 * count {
			k := source.IntN(count)
			set(v, k, source.Int64())
			if want := int64(source.IntN(2)); source.IntN(4) == 0 { // which every member can hold
				set(v, k, want)
				same(get(v, k), want)
			}
			v.Elem().Set(call(fmt.Sprint("Echo", i), v.Elem()))
			for k := range count {
				if ours, theirs := get(v, k), call(fmt.Sprint("Member", i), v.Elem(), reflect.ValueOf(int32(k))).Int(); ours != theirs {
					fmt.Printf("s%d.m%d is %d in Go, and %d in C\n", i, k, ours, theirs)
				}
			}
		}
	}
}

func get(v reflect.Value, k int) int64 {
	member := v.Elem().FieldByName(fmt.Sprint("M", k))
	if !member.IsValid() {
		member = v.MethodByName(fmt.Sprint("M", k)).Call(nil)[0]
	}
	return member.Convert(reflect.TypeFor[int64]()).Int()
}

func set(v reflect.Value, k int, to int64) {
	if field := v.Elem().FieldByName(fmt.Sprint("M", k)); field.IsValid() {
		field.Set(reflect.ValueOf(to).Convert(field.Type()))
		return
	}
	setter := v.MethodByName(fmt.Sprint("SetM", k))
	setter.Call([]reflect.Value{reflect.ValueOf(to).Convert(setter.Type().In(0))})
}
