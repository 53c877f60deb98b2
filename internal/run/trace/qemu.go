package trace

import (
	"bytes"
	"context"
	_ "embed" // for the plugin
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"unsafe"
)

//go:embed plugin/trace.c
var pluginSource []byte

// Plugin is the path of the built plugin.
type Plugin string

// PluginBuild returns the source of a plugin that the given qemu will load, and the flags with which clang builds it
// from its standard input.
func PluginBuild(ctx context.Context, qemu string) (source []byte, flags []string, err error) {
	out, err := exec.CommandContext(ctx, qemu, "--version").Output()
	var name string
	var major int
	if err == nil {
		_, err = fmt.Sscanf(string(out), "%s version %d", &name, &major)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot tell the version of %s: %w", qemu, err)
	}
	version := "-DPLUGIN_VERSION=1"
	if major >= 9 { // it changed only functions that the plugin does not use
		version = "-DPLUGIN_VERSION=2"
	}
	return pluginSource, []string{
		version, "-O2", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-ffreestanding", "-nostdlib",
		"-shared", "-fPIC", "-fuse-ld=lld", "-x", "c", "-",
	}, nil
}

// Summarize runs cmd, which is a qemu with no Stderr, to a successful end.
func (p Plugin) Summarize(cmd *exec.Cmd) (s Summary, err error) {
	var stderr bytes.Buffer
	cmd.Args, cmd.Stderr = slices.Insert(cmd.Args, 1, "-plugin", string(p)), &stderr
	if err = cmd.Run(); err == nil {
		_, report, _ := bytes.Cut(stderr.Bytes(), []byte("trace: "))
		_, err = fmt.Sscanf(string(report), "instructions=%d code=%x accesses=%d data=%x", &s.Instructions, &s.Code, &s.Accesses, &s.Data)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return s, nil
}

// Follow runs cmd, which is a qemu, and shows its events to observe.
func (p Plugin) Follow(cmd *exec.Cmd, observe Observer) error {
	library, err := os.Open(string(p)) // its path may hold a comma, which would end qemu's option
	if err != nil {
		return err
	}
	defer func() { _ = library.Close() }()
	events, sink, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = events.Close() }()
	first := 3 + len(cmd.ExtraFiles)
	cmd.ExtraFiles = append(cmd.ExtraFiles, library, sink)
	cmd.Args = slices.Insert(cmd.Args, 1, "-plugin", fmt.Sprintf("/proc/self/fd/%d,events=%d", first, first+1))
	if err := errors.Join(cmd.Start(), sink.Close()); err != nil {
		return err
	}
	if err := readEvents(events, observe); err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		return err
	}
	return cmd.Wait()
}

func readEvents(r io.Reader, observe Observer) error {
	const size = 8
	events := make([]Event, 8192)
	for {
		n, err := io.ReadFull(r, unsafe.Slice((*byte)(unsafe.Pointer(&events[0])), size*len(events)))
		if err := observe(events[:n/size]); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
