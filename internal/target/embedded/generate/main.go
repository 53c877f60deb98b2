// Command generate builds the embedded runtime for each ISA. Run it from the top of the checkout, by `make generate`.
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
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
	"github.com/rules-pnacl/pnacl/internal/target/validate"
	"github.com/rules-pnacl/pnacl/toolchain"
)

const sources, output = "toolchain/runtime", "internal/target/embedded"

func main() {
	if err := generate(context.Background(), ".", output); err != nil {
		log.Fatal(err)
	}
}

// generate writes ARCH.elf for each ISA, and built-from, which says what they came from.
func generate(ctx context.Context, root, dir string) error {
	tc, err := toolchain.Find(toolchain.Options{})
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	var group errgroup.Group
	for _, target := range isa.All {
		group.Go(func() error {
			image := filepath.Join(dir, target.Name+".elf")
			for _, command := range commands(target, image) {
				command.Dir = filepath.Join(root, sources)
				if err := llvm.At(tc.LLVM).Run(ctx, command); err != nil {
					return err
				}
			}
			return errors.Join(os.Remove(image+".o"), os.Chmod(image, 0o644))
		})
	}
	sum, err := hashInputs(root)
	if err = errors.Join(err, group.Wait()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "built-from"), fmt.Appendf(nil, "%s\n%s\n", sum, tc.LLVM.Version), 0o644)
}

// extraFlags keep the compiler from the sandbox's base, from the register in which Go's signal handler looks for its
// goroutine, and from the stack below the stack pointer. On arm they ask for the same unwind tables as elsewhere.
var extraFlags = map[string][]string{
	"x86-64": {"-mno-red-zone"}, "aarch64": {"-ffixed-x27", "-ffixed-x28"}, "riscv64": {"-ffixed-x26", "-ffixed-x27"},
	"arm": {"-fdwarf-exceptions"},
}

func commands(target *isa.Target, image string) []llvm.Command {
	compile := slices.Concat(target.ClangFlags(), extraFlags[target.Name], []string{
		"-std=gnu17", "-Os", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlibinc", "-fvisibility=hidden",
		"-fno-stack-protector", "-fno-strict-aliasing", "-ffp-contract=off", "-ffunction-sections", "-fno-ident",
		"-fasynchronous-unwind-tables", fmt.Sprintf("-DPNACL_RESERVE=%#x", target.Reserve), fmt.Sprintf("-DPNACL_RESERVE_BELOW=%#x", target.Module.ReserveBelow),
		fmt.Sprintf(`-DPNACL_ARCH_HEADER="../arch/%s.h"`, target.Name), fmt.Sprintf(`-DPNACL_EMBED_ARCH_HEADER="arch/%s.h"`, target.Name),
		fmt.Sprintf("-DPNACL_ISA=%q", target.Name), "-c", "embed/embed.c", "-o", image + ".o",
	})
	link := []string{"-static", "-s", "--gc-sections", "--eh-frame-hdr", "--fatal-warnings", "-e", "pnacl_entry", "-z", "noexecstack", image + ".o", "-o", image}
	if target.Bits == 64 {
		link = append(link, "-pie", "--no-dynamic-linker", "-z", "text", "-z", "norelro", "-z", "max-page-size=65536")
	} else {
		link = append(link, fmt.Sprintf("--section-start=pnacl_anchor=%#x", validate.FixedAddress+validate.LargestImage+validate.PageSize))
	}
	return []llvm.Command{{Tool: "clang", Args: compile}, {Tool: "ld.lld", Args: append(link, target.LinkFlags...)}}
}

// hashInputs covers the runtime's sources, and the commands.
func hashInputs(root string) (string, error) {
	hash, tree := sha256.New(), os.DirFS(filepath.Join(root, sources))
	for _, target := range isa.All {
		for _, command := range commands(target, "") {
			fmt.Fprintf(hash, "%q\n", command.Args)
		}
	}
	for _, pattern := range []string{"services.h", "arch/*.h", "core/*", "embed/*.[ch]", "embed/arch/*", "process/confine.c"} {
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
