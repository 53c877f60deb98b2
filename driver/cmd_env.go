package driver

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/driver/internal/cli"
	"github.com/rules-pnacl/pnacl/internal/base/cache"
	"github.com/rules-pnacl/pnacl/internal/base/llvm"
	"github.com/rules-pnacl/pnacl/internal/run/launch"
	"github.com/rules-pnacl/pnacl/internal/target/isa"
)

// The files that build systems read, as templates for a buildSetting.
//
//go:embed env
var envFiles embed.FS

func newEnvCommand(s *session) *cobra.Command {
	var arch, prefix string
	cmd := &cobra.Command{
		Use:   "env [--arch ARCH] [--prefix DIR] [NAME...]",
		Short: "Print the variables that point make, autoconf, CMake and Meson at this toolchain",
		Long: `Print the variables that point make, autoconf, CMake and Meson at this toolchain,
for a POSIX shell to evaluate. With names, print only the values of those.

Links then write pexes that start by their path, or with --arch nexes. Those that
run from this shell may use the current folder and the temporary one, and read the
environment. Ports are installed under the prefix, and found there.`,
		Example: `  eval "$(pnacl env)" && ./configure && make check install
  cmake -B build --toolchain "$(pnacl env CMAKE_TOOLCHAIN_FILE)"
  meson setup build --cross-file "$(pnacl env MESON_CROSS_FILE)"`,
		RunE: func(_ *cobra.Command, names []string) error {
			variables, err := buildVariables(arch, prefix)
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
	cmd.Flags().StringVar(&prefix, "prefix", "", "install and find ports under `DIR` (default $PNACL_PREFIX, or ~/.local/share/pnacl/prefix)")
	return cmd
}

type variable struct{ name, value string }

// A buildSetting is what the files in env depend on.
type buildSetting struct {
	Arch      string // or "" for pexes
	Prefix    string
	Tools     string
	Top, Temp string // the folders that programs may use
}

func buildVariables(arch, prefix string) ([]variable, error) {
	b, err := newBuildSetting(arch, prefix)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(b.Arch, "portable")
	cmakeFile, mesonFile := name+".cmake", name+"-"+cache.Key([]byte(b.Top), []byte(b.Temp))[:12]+".ini"
	for file, from := range map[string]string{
		cmakeFile: "toolchain.cmake", "Platform/PNaCl.cmake": "PNaCl.cmake", mesonFile: "cross.ini", "config.site": "config.site", "prefix.mk": "prefix.mk",
	} {
		if err := b.install(file, from); err != nil {
			return nil, err
		}
	}
	var variables []variable
	tool, archFlag := filepath.Join(b.Tools, cli.ToolPrefix), ""
	if llvm.Quote([]string{tool}) != tool {
		// Build systems split $CC at spaces.
		tool = cli.ToolPrefix
		variables = append(variables, variable{"PATH", b.Tools + ":" + os.Getenv("PATH")})
	}
	if b.Arch != "" {
		archFlag = " --arch=" + b.Arch
	}
	return append(variables, []variable{
		{"CC", tool + "clang" + archFlag}, {"CXX", tool + "clang++" + archFlag}, {"LD", tool + "ld"},
		{"AR", tool + "ar"}, {"RANLIB", tool + "ranlib"}, {"NM", tool + "nm"}, {"STRIP", tool + "strip"},
		{"STRIPPROG", tool + "strip"},
		{"CMAKE_TOOLCHAIN_FILE", filepath.Join(b.Tools, cmakeFile)}, {"MESON_CROSS_FILE", filepath.Join(b.Tools, mesonFile)},
		{"CONFIG_SITE", filepath.Join(b.Tools, "config.site")},
		{"MAKEFILES", strings.ReplaceAll(filepath.Join(b.Tools, "prefix.mk"), " ", `\ `)},
		// For generators that run during the build. Without it, config.guess would ask our compiler about this machine.
		{"CC_FOR_BUILD", cmp.Or(os.Getenv("CC_FOR_BUILD"), "cc")},
		// The second is for configure scripts that are not autoconf's.
		{cli.PrefixVariable, b.Prefix}, {"prefix", b.Prefix},
		// This hides the host's packages. Those in PKG_CONFIG_PATH are still found.
		{"PKG_CONFIG_LIBDIR", b.Prefix + "/lib/pkgconfig:" + b.Prefix + "/share/pkgconfig"},
		// libtool installs only static libraries, which do not say what they need.
		{"PKG_CONFIG", "pkg-config --static"},
		{cli.LauncherVariable, filepath.Join(b.Tools, "pnacl")},
		{"PNACL_DIRS", launch.JoinDirs(b.Top, b.Temp)}, {"PNACL_ENV", "*"},
	}...), nil
}

func newBuildSetting(arch, prefix string) (b buildSetting, err error) {
	if arch != "" {
		target, err := isa.Lookup(arch)
		if err != nil {
			return b, err
		}
		b.Arch = target.Name
	}
	if prefix = cmp.Or(prefix, os.Getenv(cli.PrefixVariable)); prefix == "" {
		prefix = filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "share")), "pnacl", "prefix")
	}
	if b.Prefix, err = filepath.Abs(prefix); err != nil {
		return b, err
	}
	if strings.ContainsAny(b.Prefix, ":;\n") {
		return b, fmt.Errorf("the prefix %q has a colon, a semicolon or a line break, which search paths cannot hold; name another with --prefix", b.Prefix)
	}
	if b.Top, err = os.Getwd(); err != nil {
		return b, err
	}
	b.Temp = os.TempDir()
	b.Tools, err = cli.InstallTools(b.Prefix)
	return b, err
}

// quoters write a user's path as a string in each file's language.
var quoters = template.FuncMap{
	"sh":   func(s string) string { return llvm.Quote([]string{s}) },
	"make": strings.NewReplacer("$", "$$", "#", `\#`).Replace,
	"cmake": func(s string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`).Replace(s) + `"`
	},
	"meson": func(s string) string { return "'''" + s + "'''" }, // a cross file's strings have no escapes
}

// install writes one file among the tools.
func (b buildSetting) install(file, from string) error {
	var text bytes.Buffer
	if err := template.Must(template.New(from).Funcs(quoters).ParseFS(envFiles, "env/"+from)).Execute(&text, b); err != nil {
		return err
	}
	// A newer date would make every project configure itself again.
	path := filepath.Join(b.Tools, file)
	if old, _ := os.ReadFile(path); bytes.Equal(old, text.Bytes()) {
		return nil
	}
	return cli.ReplaceFile(path, text.Bytes(), cli.DataFile)
}
