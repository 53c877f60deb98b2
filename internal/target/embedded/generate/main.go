// Command generate builds the embedded runtime, and the runtime for programs, for each ISA.
// Run it from the top of the checkout, by `make generate`.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/nexe"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
	"github.com/rules-pnacl/pnacl/toolchain"
)

const sources, output = "toolchain/runtime", "internal/target/embedded"

func main() {
	if err := generate(context.Background(), ".", output); err != nil {
		log.Fatal(err)
	}
}

// generate writes ARCH.elf and programs/ARCH.elf for each ISA, and built-from, which says what they came from.
func generate(ctx context.Context, root, dir string) error {
	tc, err := toolchain.Find(toolchain.Options{})
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "programs"), 0o777); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, b := range builds() {
		group.Go(func() error {
			file := filepath.Join(dir, b.name)
			for _, command := range b.commands(file) {
				command.Dir = filepath.Join(root, sources)
				if err := llvm.At(tc.LLVM).Run(ctx, command); err != nil {
					return err
				}
			}
			return errors.Join(os.Remove(file+".o"), os.Chmod(file, 0o644))
		})
	}
	sum, err := hashInputs(root)
	if err = errors.Join(err, group.Wait()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "built-from"), fmt.Appendf(nil, "%s\n%s\n", sum, tc.LLVM.Version), 0o644)
}

// extraFlags keep the compiler from the sandbox's base, from the register in which Go's signal handler looks for its
// goroutine, and from the stack below the stack pointer.
var extraFlags = map[string][]string{
	"x86-64": {"-mno-red-zone"}, "aarch64": {"-ffixed-x27", "-ffixed-x28"}, "riscv64": {"-ffixed-x26", "-ffixed-x27"},
}

// A build makes one file.
type build struct {
	name          string
	target        *isa.Target
	compile, link []string
}

func builds() (all []build) {
	for _, target := range isa.All {
		all = append(all, forLibraries(target))
	}
	for _, target := range slices.Concat(isa.All, isa.OnRequest) {
		all = append(all, forPrograms(target))
	}
	return all
}

func forLibraries(target *isa.Target) build {
	b := build{name: target.Name + ".elf", target: target, link: append([]string{"-e", "pnacl_entry", "--discard-all"}, target.LinkFlags...)} // a debugger gets the global names
	b.compile = slices.Concat(extraFlags[target.Name], []string{
		fmt.Sprintf("-DPNACL_RESERVE_BELOW=%#x", target.Module.ReserveBelow),
		fmt.Sprintf(`-DPNACL_EMBED_ARCH_HEADER="arch/%s.h"`, target.Name), fmt.Sprintf("-DPNACL_ISA=%q", target.Name), "embed/embed.c",
	})
	if target.Bits == 64 {
		b.link = append(b.link, "-pie", "--no-dynamic-linker", "-z", "text", "-z", "norelro", "-z", "max-page-size=65536")
	} else {
		b.link = append(b.link, fmt.Sprintf("--section-start=pnacl_anchor=%#x", validate.FixedAddress+validate.LargestImage+validate.PageSize))
	}
	return b
}

func forPrograms(target *isa.Target) build {
	return build{"programs/" + target.Name + ".elf", target, []string{"-fno-omit-frame-pointer", "process/process.c"}, append(nexe.RuntimeLinkFlags(target),
		"-s", fmt.Sprintf("--defsym=%s=%#x", nexe.ImageSymbol, nexe.ImageAddress(target)),
	)}
}

func (b build) commands(file string) []llvm.Command {
	compile := slices.Concat(b.target.ClangFlags(), b.compile, []string{
		"-std=gnu17", "-Os", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlibinc", "-fvisibility=hidden",
		"-fno-stack-protector", "-fno-strict-aliasing", "-ffp-contract=off", "-ffunction-sections", "-fno-ident",
		"-fasynchronous-unwind-tables", "-fdwarf-exceptions", // the second gives arm the same tables as the others
		fmt.Sprintf("-DPNACL_RESERVE=%#x", b.target.Reserve), fmt.Sprintf(`-DPNACL_ARCH_HEADER="../arch/%s.h"`, b.target.Name), "-c", "-o", file + ".o",
	})
	link := slices.Concat([]string{
		"-static", "--gc-sections", "--fatal-warnings", "-z", "noexecstack", file + ".o", "-o", file,
		"--eh-frame-hdr", "--defsym=" + nexe.FrameIndexSymbol + "=ADDR(.eh_frame_hdr)",
	}, b.link)
	return []llvm.Command{{Tool: "clang", Args: compile}, {Tool: "ld.lld", Args: link}}
}

// hashInputs covers the runtime's sources, and the commands.
func hashInputs(root string) (string, error) {
	hash, tree := sha256.New(), os.DirFS(filepath.Join(root, sources))
	for _, b := range builds() {
		for _, command := range b.commands("") {
			fmt.Fprintf(hash, "%q\n", command.Args)
		}
	}
	for _, pattern := range []string{"services.h", "arch/*.h", "core/*", "embed/*.[ch]", "embed/arch/*", "process/*"} {
		names, _ := fs.Glob(tree, pattern)
		for _, name := range names {
			data, err := fs.ReadFile(tree, name)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(hash, "%s %d\n%s", name, len(data), data)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
