package wasi

import (
	"context"
	"syscall"

	"github.com/tetratelabs/wazero/api"
	preview1 "github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"golang.org/x/sys/unix"
)

// A hostCall carries out one of WASI's functions, and returns its error number.
type hostCall func(ctx context.Context, m api.Module, args []uint64) errno

// An errno is one of WASI's.
type errno uint32

const (
	errFault   errno = 21
	errInvalid errno = 28
	errIO      errno = 29
)

func errnoOf(err error) errno {
	if err == nil {
		return 0
	}
	number, known := map[error]errno{
		unix.EAGAIN: 6, unix.EBADF: 8, unix.EBUSY: 10, unix.ECONNRESET: 15, unix.EDQUOT: 19, unix.EFBIG: 22, unix.EINVAL: errInvalid,
		unix.EISDIR: 31, unix.EMFILE: 33, unix.EMLINK: 34, unix.ENFILE: 41, unix.ENOMEM: 48, unix.ENOSPC: 51, unix.ENXIO: 60,
		unix.EOVERFLOW: 61, unix.EPIPE: 64, unix.ESPIPE: 70, unix.ETXTBSY: 74, unix.EXDEV: 75,
	}[err]
	if !known {
		return errIO
	}
	return number
}

// addWASI offers wazero's functions, made safe for threads, and ours where those fall short of what a nexe gets.
func (p *process) addWASI(ctx context.Context) error {
	stock, err := preview1.NewBuilder(p.runtime).Compile(ctx)
	if err != nil {
		return err
	}
	builder := p.runtime.NewHostModuleBuilder(preview1.ModuleName)
	for name, definition := range stock.ExportedFunctions() {
		call := p.improve(name, p.serialize(definition.GoFunction().(api.GoModuleFunction)))
		builder.NewFunctionBuilder().WithGoModuleFunction(api.GoModuleFunc(func(ctx context.Context, m api.Module, stack []uint64) {
			if p.main != nil {
				m = p.main
			}
			stack[0] = uint64(call(ctx, m, stack))
		}), definition.ParamTypes(), definition.ResultTypes()).Export(name)
	}
	_, err = builder.Instantiate(ctx)
	return err
}

func (p *process) serialize(f api.GoModuleFunction) hostCall {
	return func(ctx context.Context, m api.Module, args []uint64) errno {
		p.files.Lock()
		defer p.files.Unlock()
		first := args[0]
		p.files.lastError = syscall.EIO
		f.Call(ctx, m, args)
		result := errno(args[0])
		if args[0] = first; result == errIO {
			return errnoOf(p.files.lastError)
		}
		return result
	}
}

func (p *process) improve(name string, stock hostCall) hostCall {
	switch name {
	case "proc_exit":
		return func(_ context.Context, _ api.Module, args []uint64) errno {
			p.end(Exit{Status: int(args[0] & 0xff)}, "")
			return 0
		}
	case "fd_read":
		return p.onStreams(unix.Readv, stock)
	case "fd_write":
		return p.onStreams(unix.Writev, stock)
	case "fd_close":
		return p.notingStreams(1, stock)
	case "fd_renumber":
		return p.notingStreams(2, stock)
	case "fd_fdstat_get":
		return p.withTrueRights(stock)
	case "fd_filestat_get":
		return p.withTrueStatus(stock)
	case "poll_oneoff":
		return p.poll
	case "clock_time_get":
		return p.getTime
	}
	return stock
}
