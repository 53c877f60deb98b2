package driver

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rules-pnacl/pnacl/internal/run/bundle"
)

func newSignCommand(s *session) *cobra.Command {
	var signing signingOptions
	var replace bool
	var newVersion, output string
	cmd := &cobra.Command{
		Use:   "sign --key FILE... [--retire FILE] [--replace] [--version VERSION] [-o OUT] BUNDLE",
		Short: "Sign a bundle with a minisign key",
		Long: `Sign a bundle with a minisign key, after checking every file against the manifest.

Signatures by other keys stay, and a client needs to trust only one of the keys.
Each key's password is asked for on the terminal, or else read as a line of standard input.`,
		Example: `  minisign -G -s release.key -p release.pub
  pnacl sign --key release.key dist
  pnacl sign --key new.key --retire release.key dist
  pnacl sign --key release.key --version 2.0.1 -o rollback dist-1.9`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(signing.keys) == 0 {
				return errors.New("name a secret key with --key; minisign -G makes one")
			}
			if !bundle.Is(args[0]) {
				return fmt.Errorf("%s is no bundle: name a folder or an archive from pnacl bundle", args[0])
			}
			out, err := s.signedOutput(cmd.Context(), &signing, output)
			if err != nil {
				return err
			}
			if newVersion != "" {
				return bundle.SignAs(cmd.Context(), args[0], newVersion, out)
			}
			return bundle.With(cmd.Context(), args[0], func(b *bundle.Bundle) error { return b.Sign(cmd.Context(), args[0], out, replace) })
		},
	}
	signing.addFlags(cmd, "key")
	cmd.Flags().BoolVar(&replace, "replace", false, "drop the signatures that the bundle has")
	cmd.Flags().StringVar(&newVersion, "version", "", "give the bundle a new `VERSION`; a higher one rolls clients back to its files")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write a signed copy to the folder or archive `OUT` (default: in place)")
	return cmd
}

// signingOptions are the flags of every command that writes a bundle.
type signingOptions struct {
	keys, allowedKeys []string
	retire            string
}

func (o *signingOptions) addFlags(cmd *cobra.Command, keyFlag string) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.keys, keyFlag, nil, "sign with the minisign secret key in `FILE`; may be repeated")
	flags.StringVar(&o.retire, "retire", "", "also sign with the old key in `FILE`, which tells clients that the first --"+keyFlag+" takes its place")
	flags.StringArrayVar(&o.allowedKeys, "allow-secret-key", nil, "publish the secret key in the bundle's file `PATH`, which may be a pattern")
}

func (s *session) signedOutput(ctx context.Context, o *signingOptions, path string) (out bundle.Output, err error) {
	out = bundle.Output{Path: path, AllowedKeys: o.allowedKeys, Logf: s.Logf}
	if o.retire == "" {
		out.Keys, err = s.readSecretKeys(ctx, o.keys)
		return out, err
	} else if len(o.keys) == 0 {
		return out, errors.New("--retire needs the key that takes its place; name that with --sign")
	}
	keys, err := s.readSecretKeys(ctx, append(o.keys, o.retire))
	if err != nil {
		return out, err
	}
	// The old key signs first, since the first release of pnacl reads only that signature.
	old := keys[len(o.keys)]
	out.Keys = append([]*bundle.SecretKey{old}, keys[:len(o.keys)]...)
	return out, old.RetireFor(keys[0])
}

func (s *session) readSecretKeys(ctx context.Context, paths []string) (keys []*bundle.SecretKey, err error) {
	lines := bufio.NewReader(s.Stdin)
	for _, path := range paths {
		key, err := bundle.ReadSecretKey(path, func() (string, error) {
			if terminal, ok := s.Stdin.(*os.File); ok && term.IsTerminal(int(terminal.Fd())) {
				return s.promptPassword(ctx, int(terminal.Fd()), path)
			}
			return readPassword(lines, path)
		})
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// promptPassword turns the terminal's echo on again even after Ctrl-C.
func (s *session) promptPassword(ctx context.Context, terminal int, key string) (string, error) {
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(s.Stderr, "Password of the secret key %s: ", key)
	defer s.Logf("")
	var password []byte
	entered := make(chan error, 1)
	go func() {
		var err error
		password, err = term.ReadPassword(terminal)
		entered <- err
	}()
	select {
	case err := <-entered:
		return string(password), err
	case <-ctx.Done():
		return "", errors.Join(context.Cause(ctx), term.Restore(terminal, state))
	}
}

func readPassword(lines *bufio.Reader, key string) (string, error) {
	line, err := lines.ReadString('\n')
	if line == "" {
		return "", fmt.Errorf("the secret key %s needs its password on standard input: %w", key, err)
	}
	return strings.TrimRight(line, "\r\n"), nil
}

func addTrustFlag(cmd *cobra.Command, keys *[]string) {
	cmd.Flags().StringArrayVar(keys, "trust", nil, "require a signature by the minisign public `KEY`, a file or its base64 line")
}

// readTrust requires a signature by one of the named keys. With none named, it
// accepts, but does not require, one by a key in the user's trusted-keys folder.
func readTrust(named []string) (bundle.Trust, error) {
	trust := bundle.Trust{Required: len(named) > 0}
	if config, err := os.UserConfigDir(); err == nil && !trust.Required {
		dir := filepath.Join(config, "pnacl", "trusted-keys")
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return trust, err
		}
		for _, e := range entries {
			if filepath.Ext(e.Name()) == ".pub" {
				named = append(named, filepath.Join(dir, e.Name()))
			}
		}
	}
	for _, name := range named {
		key, err := bundle.ReadPublicKey(name)
		if err != nil {
			return trust, err
		}
		trust.Keys = append(trust.Keys, key)
	}
	return trust, nil
}
