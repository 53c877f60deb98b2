package driver

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

var (
	//go:embed cmake/toolchain.cmake
	cmakeToolchain string
	//go:embed cmake/PNaCl.cmake
	cmakePlatform string
)

func newEnvCommand(s *session) *cobra.Command {
	var arch string
	cmd := &cobra.Command{
		Use:   "env [--arch ARCH] [NAME...]",
		Short: "Print the variables that point make, autoconf and CMake at this toolchain",
		Long: `Print the variables that point make, autoconf and CMake at this toolchain, for
a POSIX shell to evaluate. With names, print only the values of those.

With --arch, links write nexes. Those that run from this shell may then use the
current folder and the temporary one, and read the environment.`,
		Example: `  eval "$(pnacl env --arch host)" && ./configure && make check
  cmake -B build --toolchain "$(pnacl env CMAKE_TOOLCHAIN_FILE)"`,
		RunE: func(_ *cobra.Command, names []string) error {
			variables, err := buildVariables(arch)
			if err != nil {
				return err
			}
			var text []byte
			values := map[string]string{}
			for _, v := range variables {
				values[v.name] = v.value
				if len(names) == 0 {
					text = fmt.Appendf(text, "export %s=%s\n", v.name, llvm.Quote([]string{v.value}))
				}
			}
			for _, name := range names {
				if values[name] == "" {
					return fmt.Errorf("%s is not among the variables that 'pnacl env' prints", name)
				}
				text = fmt.Appendln(text, values[name])
			}
			return s.WriteOutput(cli.StandardStream, text, cli.DataFile)
		},
	}
	cmd.Flags().StringVar(&arch, "arch", "", "make links write nexes for `ARCH`")
	return cmd
}

type variable struct{ name, value string }

func buildVariables(arch string) ([]variable, error) {
	archFlag := ""
	if arch != "" {
		target, err := isa.Lookup(arch)
		if err != nil {
			return nil, err
		}
		arch, archFlag = target.Name, " --arch="+target.Name
	}
	dir, err := cli.InstallTools()
	if err != nil {
		return nil, err
	}
	cmakeFile, err := installCMakeFiles(dir, arch)
	if err != nil {
		return nil, err
	}
	var variables []variable
	prefix := filepath.Join(dir, cli.ToolPrefix)
	if llvm.Quote([]string{prefix}) != prefix {
		// Build systems split $CC at spaces.
		prefix = cli.ToolPrefix
		variables = append(variables, variable{"PATH", dir + ":" + os.Getenv("PATH")})
	}
	variables = append(variables, []variable{
		{"CC", prefix + "clang" + archFlag}, {"CXX", prefix + "clang++" + archFlag}, {"LD", prefix + "ld"},
		{"AR", prefix + "ar"}, {"RANLIB", prefix + "ranlib"}, {"NM", prefix + "nm"}, {"STRIP", prefix + "strip"},
		{"CMAKE_TOOLCHAIN_FILE", cmakeFile},
		// For generators that run during the build. Without it, config.guess would ask our compiler about this machine.
		{"CC_FOR_BUILD", cmp.Or(os.Getenv("CC_FOR_BUILD"), "cc")},
		// This hides the host's packages. Those in PKG_CONFIG_PATH are still found.
		{"PKG_CONFIG_LIBDIR", dir},
	}...)
	if arch == "" {
		return variables, nil
	}
	cwd, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	if strings.Contains(cwd, ":") {
		return nil, fmt.Errorf("PNACL_DIRS cannot name %s, which has a colon; build in another folder", cwd)
	}
	return append(variables, variable{"PNACL_DIRS", cwd + ":" + os.TempDir()}, variable{"PNACL_ENV", "*"}), nil
}

// installCMakeFiles returns the path of the toolchain file for arch, or for pexes.
func installCMakeFiles(dir, arch string) (string, error) {
	path := filepath.Join(dir, cmp.Or(arch, "portable")+".cmake")
	header := fmt.Sprintf("set(PNACL_TOOLS \"${CMAKE_CURRENT_LIST_DIR}\")\nset(PNACL_ARCH %q)\n\n", arch)
	for file, text := range map[string]string{path: header + cmakeToolchain, filepath.Join(dir, "Platform", "PNaCl.cmake"): cmakePlatform} {
		// A newer date would make CMake configure every project again.
		if old, _ := os.ReadFile(file); !bytes.Equal(old, []byte(text)) {
			if err := cli.ReplaceFile(file, []byte(text), cli.DataFile); err != nil {
				return "", err
			}
		}
	}
	return path, nil
}
