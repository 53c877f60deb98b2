package abi

import (
	"slices"

	"github.com/rules-pnacl/pnacl/internal/ir"
)

// Service is a function of the runtime that a pexe may call.
type Service struct {
	Name string // the symbol, as in __pnacl_write
	Type *ir.Type
}

// Services lists those of version 1; the index is the slot in the runtime's table.
// toolchain/runtime/services.h says what each one does.
var Services = []Service{
	service("exit", ir.I32),
	service("die", ir.I32),
	service("arguments", ir.Ptr, ir.I32),
	service("environment", ir.Ptr, ir.I32),
	service("process_id"),
	service("cpu_count"),
	service("random", ir.Ptr, ir.I32),
	service("signal_action", ir.I32, ir.I32, ir.Ptr),
	service("clock", ir.I32, ir.Ptr),
	service("cpu_times", ir.Ptr, ir.Ptr),
	service("sleep", ir.I32, ir.I32, ir.Ptr, ir.Ptr),
	service("heap_start"),
	service("map", ir.Ptr, ir.I32, ir.I32, ir.I32, ir.I32, ir.I64),
	service("unmap", ir.Ptr, ir.I32),
	service("protect", ir.Ptr, ir.I32, ir.I32),
	service("sync_map", ir.Ptr, ir.I32, ir.I32),
	service("thread_create", ir.Ptr, ir.Ptr, ir.Ptr, ir.Ptr),
	service("thread_exit", ir.Ptr),
	service("yield"),
	service("futex_wait", ir.Ptr, ir.I32, ir.Ptr),
	service("futex_wake", ir.Ptr, ir.I32),
	service("futex_requeue", ir.Ptr, ir.I32, ir.I32, ir.Ptr),
	service("open", ir.I32, ir.Ptr, ir.I32, ir.I32),
	service("close", ir.I32),
	service("read", ir.I32, ir.Ptr, ir.I32),
	service("write", ir.I32, ir.Ptr, ir.I32),
	service("readv", ir.I32, ir.Ptr, ir.I32),
	service("writev", ir.I32, ir.Ptr, ir.I32),
	service("pread", ir.I32, ir.Ptr, ir.I32, ir.I64),
	service("pwrite", ir.I32, ir.Ptr, ir.I32, ir.I64),
	service("seek", ir.I32, ir.I64, ir.I32, ir.Ptr),
	service("truncate", ir.I32, ir.I64),
	service("allocate", ir.I32, ir.I64, ir.I64),
	service("sync", ir.I32, ir.I32),
	service("control", ir.I32, ir.I32, ir.I32),
	service("dup", ir.I32, ir.I32, ir.I32),
	service("pipe", ir.Ptr, ir.I32),
	service("poll", ir.Ptr, ir.I32, ir.Ptr),
	service("lock_range", ir.I32, ir.I32, ir.Ptr),
	service("lock_file", ir.I32, ir.I32),
	service("terminal_size", ir.I32, ir.Ptr),
	service("terminal_get", ir.I32, ir.Ptr),
	service("terminal_set", ir.I32, ir.I32, ir.Ptr),
	service("read_dir", ir.I32, ir.Ptr, ir.I32),
	service("stat", ir.I32, ir.Ptr, ir.Ptr, ir.I32),
	service("statfs", ir.I32, ir.Ptr, ir.Ptr),
	service("chmod", ir.I32, ir.Ptr, ir.I32, ir.I32),
	service("set_times", ir.I32, ir.Ptr, ir.Ptr, ir.I32),
	service("chdir", ir.I32, ir.Ptr),
	service("getcwd", ir.Ptr, ir.I32),
	service("umask", ir.I32),
	service("access", ir.I32, ir.Ptr, ir.I32, ir.I32),
	service("mkdir", ir.I32, ir.Ptr, ir.I32),
	service("mkfifo", ir.I32, ir.Ptr, ir.I32),
	service("unlink", ir.I32, ir.Ptr, ir.I32),
	service("rename", ir.I32, ir.Ptr, ir.I32, ir.Ptr, ir.I32),
	service("link", ir.I32, ir.Ptr, ir.I32, ir.Ptr, ir.I32),
	service("symlink", ir.Ptr, ir.I32, ir.Ptr),
	service("readlink", ir.I32, ir.Ptr, ir.Ptr, ir.I32),

	// Since version 2.
	service("signal_inbox", ir.Ptr, ir.Ptr),
	service("signal_disposition", ir.I32, ir.I32),
	service("signal_mask", ir.I64),
	service("signal_pending", ir.Ptr),
	service("signal_wait", ir.I64, ir.Ptr, ir.Ptr),
	service("signal_process", ir.I32),
	service("interrupt_thread", ir.I32),
	service("interval_timer", ir.I32, ir.Ptr, ir.Ptr),
	service("thread_id"),
	service("futex_recover", ir.Ptr),
	service("call_host", ir.Ptr),
	service("bytes_ready", ir.I32),
	service("socket", ir.I32, ir.I32, ir.I32),
	service("socket_pair", ir.I32, ir.I32, ir.Ptr),
	service("bind", ir.I32, ir.Ptr, ir.I32),
	service("listen", ir.I32, ir.I32),
	service("accept", ir.I32, ir.I32, ir.Ptr),
	service("connect", ir.I32, ir.Ptr, ir.I32),
	service("shutdown", ir.I32, ir.I32),
	service("socket_name", ir.I32, ir.I32, ir.Ptr),
	service("send", ir.I32, ir.Ptr, ir.I32, ir.I32, ir.Ptr, ir.I32),
	service("receive", ir.I32, ir.Ptr, ir.I32, ir.I32, ir.Ptr, ir.Ptr),
	service("socket_option", ir.I32, ir.I32, ir.I32, ir.Ptr, ir.Ptr),
	service("granted_address", ir.I32, ir.Ptr),
	service("call_stack", ir.Ptr, ir.I32, ir.I32),
	service("describe_place", ir.I32, ir.I32, ir.Ptr),
	service("blame", ir.Ptr, ir.I32),
	service("watch_traps", ir.Ptr),
	service("sanitizer_options", ir.I32, ir.Ptr, ir.I32),
}

// IsService reports whether name is the symbol of a service.
func IsService(name string) bool {
	return slices.ContainsFunc(Services, func(s Service) bool { return s.Name == name })
}

func service(name string, parameters ...*ir.Type) Service {
	return Service{Name: "__pnacl_" + name, Type: ir.Func(ir.I32, parameters...)}
}
