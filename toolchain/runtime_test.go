package toolchain

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rules-pnacl/pnacl/internal/base/testenv"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

func runtimeOf(t *testing.T, target *isa.Target) (*Toolchain, string) {
	t.Helper()
	tc, err := Find(Options{})
	if err != nil {
		t.Fatal(err)
	}
	object, err := tc.Runtime(t.Context(), target.Name)
	if err != nil {
		t.Fatal(err)
	}
	return tc, object
}

// signatures spells each match of a C name and parameter list as the name and an LLVM type.
func signatures(source []byte, pattern string) (all []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
		var types []string
		for parameter := range strings.SplitSeq(string(match[2]), ",") {
			switch {
			case strings.Contains(parameter, "*") || strings.Contains(parameter, "address "):
				types = append(types, "ptr")
			case strings.Contains(parameter, "long long") || strings.Contains(parameter, "int64_t"):
				types = append(types, "i64")
			case parameter != "void":
				types = append(types, "i32")
			}
		}
		all = append(all, fmt.Sprintf("__pnacl_%s i32 (%s)", match[1], strings.Join(types, ", ")))
	}
	return all
}

func TestServicesAgreeInGoHeaderAndRuntime(t *testing.T) {
	var want []string
	for _, service := range abi.Services {
		want = append(want, fmt.Sprint(service.Name, " ", service.Type))
	}
	var sources []byte
	files, _ := filepath.Glob("runtime/[cpw]*/*.c") // core, process and wasi
	for _, file := range append(files, "runtime/services.h") {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		sources = append(sources, data...)
	}
	if diff := cmp.Diff(want, signatures(sources, `(?m)^  X\((\w+), \((.*)\)\)`)); diff != "" {
		t.Errorf("services.h differs from abi.Services:\n%s", diff)
	}
	defined := signatures(sources, `(?m)^static int service_(\w+)\(([^)]*)\)`)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(defined))); diff != "" {
		t.Errorf("the runtime's definitions differ from abi.Services:\n%s", diff)
	}
	defined = signatures(sources, `(?m)^int pnacl_service_(\w+)\(([^)]*)\) \{`)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Compact(slices.Sorted(slices.Values(defined)))); diff != "" {
		t.Errorf("the definitions for WebAssembly differ from abi.Services:\n%s", diff)
	}
}

func TestRuntimeIsTheSameInAnyCache(t *testing.T) {
	testenv.Long(t)
	var objects [2][]byte
	for i := range objects {
		t.Setenv("PNACL_CACHE", t.TempDir())
		_, path := runtimeOf(t, isa.All[0])
		var err error
		if objects[i], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(objects[0], objects[1]) {
		t.Error("two builds of the runtime differ")
	}
}
