// This program uses generated packages as a user's would. It prints what is wrong, or else "ok".
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"example.com/user/kinds"
	"github.com/rules-pnacl/pnacl/host"
)

var ctx = context.Background()

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func same[T any](got, want T) {
	if !reflect.DeepEqual(got, want) {
		_, file, line, _ := runtime.Caller(1)
		fmt.Printf("%s:%d: got %v, want %v\n", file, line, got, want)
	}
}

func open() *kinds.Library {
	return must(kinds.New(ctx, kinds.WithAskHost(func(ctx context.Context, lib *kinds.Library, question int32) (int32, error) {
		return lib.Add_2(ctx, question, question)
	})))
}

func main() {
	lib := open()
	variables(lib)
	scalars(lib)
	pointers(lib)
	structs(lib)
	members(lib)
	callbacks(lib)
	if unsafe.Sizeof(uintptr(0)) == 8 { // a 32-bit host maps memory for each access
		allocations(lib)
	}
	randomStructs()
	check(lib.Close())
	_, err := lib.Add(ctx, 1, 2)
	same(errors.Is(err, host.ErrClosed), true)
	_, err = kinds.New(ctx)
	same(strings.Contains(fmt.Sprint(err), "ask_host"), true)
	same(strings.Contains(string(must(kinds.Licenses.ReadFile("licenses/musl.txt"))), "MIT license"), true)
	fmt.Println("ok")
}

func variables(lib *kinds.Library) {
	check(lib.Counter().Store(10))
	same(must(lib.Add(ctx, 2, 3)), 5)
	same(must(lib.Counter().Load()), 11)
	same(must(lib.Greeting().Text()), "hello")
	same(must(lib.Origin().Load()), kinds.Point{X: -1, Y: 0.5})
	check(host.Field(lib.Origin(), func(p *kinds.Point) *float64 { return &p.Y }).Store(8))
	same(must(lib.Origin().Load()), kinds.Point{X: -1, Y: 8})
	same([]int64{kinds.KINDS_ANSWER, kinds.KINDS_LEAST, kinds.LowerCase}, []int64{42, math.MinInt32, 7})
	same[uint64](kinds.KINDS_MOST, math.MaxUint64)
}

func scalars(lib *kinds.Library) {
	same(must(lib.Add_2(ctx, 2, 3)), 105)
	same(must(lib.Close_2(ctx, 99)), -1)
	same(must(lib.ReadByte_2(ctx, 1, 2, 3, 4)), 1234)
	same(must(lib.LZ4CompressDefault(ctx)), 4)
	same(must(lib.Widen(ctx, -1, 255, -300, 65535, -2, true, -70000, math.MaxUint32)), -1+255-300+65535-2+1-70000+math.MaxUint32)
	same(must(lib.Narrow(ctx, 0x1ff)), -1)
	same(must(lib.Complement(ctx, 1)), math.MaxUint64-1)
	same(must(lib.Mix(ctx, 0.5, 1e100, -2)), -2e100)
	same(must(lib.Half(ctx, 3)), 1.5)
	same([]bool{must(lib.IsOdd(ctx, 3)), must(lib.IsOdd(ctx, 2))}, []bool{true, false})
	same(must(lib.NextColor(ctx, kinds.GREEN)), kinds.BLUE)

	text := make([]byte, 64)
	n := must(lib.Format(ctx, host.InOut(text), 64, host.String("%d %lld %s %.2f %c %s"), -1, int64(1)<<40, "go", 0.25, 'x', lib.Greeting()))
	same(string(text[:n]), "-1 1099511627776 go 0.25 x hello")
	word := make([]byte, 4)
	must(lib.Format(ctx, nil, 0, host.String("abc%n"), word))
	same(word, []byte{3, 0, 0, 0})
}

func pointers(lib *kinds.Library) {
	same(must(lib.Total(ctx, host.String("abc"), host.String("de"), host.In([]byte{200}), nil)), 1205)
	same(must(lib.Total(ctx, lib.Greeting(), lib.Greeting(), lib.Greeting(), host.In([]int32{7}))), 10+'h'+7)
	same(must(must(lib.NameOf(ctx, kinds.RED)).Text()), "red")
	same(must(lib.NameOf(ctx, kinds.BLUE)).IsNull(), true)
	var quotient, rest int32
	check(lib.Divide(ctx, 17, 5, host.Var(&quotient), host.Var(&rest)))
	same([]int32{quotient, rest}, []int32{3, 2})

	var h host.Ptr[kinds.Handle]
	must(lib.OpenHandle(ctx, 9, host.Out(&h)))
	same(must(lib.HandleValue(ctx, h)), 9)
	_, err := h.Load()
	same(err != nil, true)
	_, fits := any(must(lib.NoHandle(ctx))).(host.Arg[kinds.Handle])
	same(fits, false)
}

func structs(lib *kinds.Library) {
	same(must(lib.Scale(ctx, kinds.Point{X: -2, Y: 1.5}, 3)), kinds.Point{X: -6, Y: 4.5})
	same(must(lib.Twice(ctx, kinds.Wrapped{Value: 1.25})).Value, 2.5)
	same(must(lib.Negate(ctx, kinds.Tiny{Value: -3}, kinds.Empty{})).Value, 3)

	n := must(lib.MakeNode(ctx))
	same([]any{n.Tag, n.Wide, n.Corners[1], n.Shade, n.AsFloat(), n.AsInt(), n.Done},
		[]any{int8('n'), int64(-1 << 40), kinds.Point{X: 3, Y: 4}, kinds.NodeShade{R: 5, G: 6}, float32(1), int32(0x3f800000), uint8(1)})
	same(must(n.Name.In(lib).Text()), "first")
	same(must(lib.CallNodeVisit(ctx, n.Visit.In(lib), host.Var(&n))), 'n')
	n.SetAsInt(100)
	n.Next = must(host.Copy(ctx, lib, []kinds.Node{{Wide: 1 << 40}})).Ref()
	same(must(lib.SumNodes(ctx, host.Var(&n))), 103)
	for i, ours := range []uintptr{unsafe.Sizeof(n), unsafe.Offsetof(n.Wide), unsafe.Offsetof(n.Corners), unsafe.Offsetof(n.Done),
		unsafe.Sizeof(kinds.Point{}), unsafe.Sizeof(kinds.Packed{}), unsafe.Sizeof(kinds.WithVector{})} {
		same(uint32(ours), must(lib.Layout(ctx, int32(i))))
	}
	same(must(lib.BeforeVector(ctx, host.Var(&kinds.WithVector{Before: 6}))), 6)
}

func members(lib *kinds.Library) {
	f := must(lib.MakeFlags(ctx))
	same([]any{f.Low(), f.Negative(), f.On(), f.Wide(), f.Color()}, []any{uint32(5), int32(-9), true, uint64(1 << 39), kinds.BLUE})
	f.SetNegative(-16)
	f.SetOn(false)
	f.SetLow(0xf9)
	same(must(lib.SumFlags(ctx, f)), 1-16+1<<39-1)

	p := kinds.Packed{Tag: 1}
	p.SetLength(1 << 20)
	p.SetWeight(0.5)
	p = must(lib.Repack(ctx, p))
	same([]any{p.Tag, p.Length(), p.Weight()}, []any{int8(2), uint32(1<<20 + 1), 1.5})

	var n kinds.Number
	n.SetInteger(-2)
	n = must(lib.ToReal(ctx, n))
	same([]any{n.Real(), n.Bytes()}, []any{-2.0, [8]byte{7: 0xc0}})

	m := must(lib.MakeMessage(ctx))
	same(must(kinds.MessageSamples(m).Slice(int(must(m.Load()).Length))), []int16{-7, 8})
}

func callbacks(lib *kinds.Library) {
	values := host.In([]int32{20, 3, 4})
	multiply := must(lib.NewBinary(func(_ context.Context, _ *kinds.Library, a, b int32) (int32, error) { return a * b, nil }))
	same(must(lib.Fold(ctx, multiply, values, 3)), 240)
	same(must(lib.CallBinary(ctx, multiply, -2, 3)), -6)
	same(must(lib.Fold(ctx, must(lib.Subtraction(ctx)), values, 3)), 21)
	same(must(lib.Fold(ctx, lib.AddPointer(), values, 3)), 27)
	same(must(lib.UseHost(ctx, 4)), 109)
	_, err := lib.NewBinary(nil)
	same(err != nil, true)

	stretch := must(lib.NewTransform(func(_ context.Context, _ *kinds.Library, p kinds.Point, w kinds.Wrapped) (kinds.Point, error) {
		return kinds.Point{X: -p.X, Y: p.Y * float64(w.Value)}, nil
	}))
	same(must(lib.Apply(ctx, stretch, kinds.Point{X: 1, Y: 2})), kinds.Point{X: -1, Y: 3})

	var line string
	check(lib.Report(ctx, must(lib.NewReportLog(func(ctx context.Context, lib *kinds.Library, pattern host.Ptr[byte], args host.Ptr[host.Void]) error {
		text := make([]byte, 32)
		n, err := lib.FormatList(ctx, host.InOut(text), 32, pattern, args)
		line = string(text[:n])
		return err
	}))))
	same(line, "got 2 3.5")

	greet := func(_ context.Context, _ *kinds.Library, _ host.Ptr[host.Void], first bool, weight float64) (host.Ptr[byte], error) {
		if same(weight, 0.25); first {
			return lib.Greeting(), nil
		}
		return host.Ptr[byte]{}, nil
	}
	same(must(lib.EachWord(ctx, must(lib.NewEachWordNext(greet)), nil)), 5)
	other := open()
	defer other.Close()
	_, err = other.EachWord(ctx, must(other.NewEachWordNext(greet)), nil)
	same(errors.Is(err, host.ErrForeignPointer), true)
}

func allocations(lib *kinds.Library) {
	first := must(lib.NewBinary(func(_ context.Context, _ *kinds.Library, a, _ int32) (int32, error) { return a, nil }))
	for name, call := range map[string]func(){
		"numbers":  func() { must(lib.Add(ctx, 1, 2)) },
		"pointers": func() { must(lib.Total(ctx, host.String("a"), lib.Greeting(), host.In([]byte{1}), lib.Origin())) },
		"results":  func() { var a, b int32; check(lib.Divide(ctx, 1, 2, host.Var(&a), host.Var(&b))) },
		"structs":  func() { must(lib.Scale(ctx, kinds.Point{X: 1}, 2)) },
		"variadic": func() { must(lib.Format(ctx, nil, 0, host.String("%d %s"), 1000, "a")) },
		"callback": func() { must(lib.Fold(ctx, first, host.In([]int32{1, 2}), 2)) },
		"memory":   func() { check(lib.Origin().Store(must(lib.Origin().Load()))) },
	} {
		if count := testing.AllocsPerRun(100, call); count > 0 {
			fmt.Println(name, "allocate", count, "times")
		}
	}
}
