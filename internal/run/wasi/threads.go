package wasi

import (
	"context"
	"encoding/binary"
	"runtime"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/rules-pnacl/pnacl/internal/target/wasm"
)

// maxThreads is above the runtime's 1,024, since a thread of the host that has served many of the program's sleeps for good.
const maxThreads = 8000

// addThreads offers what wasi-threads asks of a host: a shared memory, and a way to start an instance on it.
func (p *process) addThreads(ctx context.Context) error {
	if p.sharedMemory == nil {
		return nil
	}
	module, _, _ := p.compiled.ImportedMemories()[0].Import()
	if _, err := p.runtime.InstantiateModule(ctx, p.sharedMemory, wazero.NewModuleConfig().WithName(module)); err != nil {
		return err
	}
	i32 := []api.ValueType{api.ValueTypeI32}
	_, err := p.runtime.NewHostModuleBuilder("wasi").NewFunctionBuilder().
		WithGoFunction(api.GoFunc(func(_ context.Context, stack []uint64) { stack[0] = api.EncodeI32(p.spawn(ctx, stack[0])) }), i32, i32).
		Export("thread-spawn").Instantiate(ctx)
	return err
}

// memoryModule makes a module that exports a shared memory, which a host module of wazero cannot.
func memoryModule(wanted api.MemoryDefinition) []byte {
	const memorySection, exportSection, sharedWithLimit, memoryKind = 5, 7, 3, 2
	_, name, _ := wanted.Import()
	most, _ := wanted.Max()
	limits := binary.AppendUvarint(binary.AppendUvarint([]byte{1, sharedWithLimit}, uint64(wanted.Min())), uint64(most))
	export := append(wasm.AppendVector([]byte{1}, []byte(name)), memoryKind, 0)
	return (&wasm.File{Sections: []wasm.Section{{ID: memorySection, Data: limits}, {ID: exportSection, Data: export}}}).Bytes()
}

// spawn returns the new thread's ID, or -1.
func (p *process) spawn(ctx context.Context, argument uint64) int32 {
	if p.main == nil || p.compiled.ExportedFunctions()[threadExport] == nil {
		return -1
	}
	count := p.threads.Add(1)
	id := p.lastThread.Add(1)
	if id == 1 {
		makeRoomForThreads()
	}
	var instance api.Module
	if count <= maxThreads {
		instance, _ = p.runtime.InstantiateModule(ctx, p.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	}
	if instance == nil {
		p.threads.Add(-1)
		return -1
	}
	go func() {
		runtime.LockOSThread() // for its clock
		p.call(ctx, instance, instance.ExportedFunction(threadExport), uint64(id), argument)
		_ = instance.Close(ctx)
		p.threads.Add(-1)
	}()
	return id
}
