package driver

import (
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/rules-pnacl/pnacl/internal/base/cache"
)

func newCacheCommand(s *session) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cache [--json]",
		Short: "Show or clear the cache of translations, downloads and libraries",
		Long: `Show or clear the cache of translations, downloads and libraries.

PNACL_CACHE names its folder, and PNACL_CACHE_MB the size above which the entries
that were used longest ago are removed.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return s.showCache(asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(&cobra.Command{
		Use:   "clear [KIND...]",
		Short: "Remove the entries of the given kinds, or all",
		RunE:  func(_ *cobra.Command, kinds []string) error { return s.clearCache(kinds) },
	})
	return cmd
}

func openCache() (*cache.Cache, []cache.Usage, error) {
	c, err := cache.Open()
	if err != nil {
		return nil, nil, err
	}
	usage, err := c.Usage()
	return c, usage, err
}

func (s *session) showCache(asJSON bool) error {
	c, usage, err := openCache()
	if err != nil {
		return err
	}
	type kind struct {
		Kind    string `json:"kind"`
		Entries int    `json:"entries"`
		Bytes   int64  `json:"bytes"`
	}
	kinds, total := []kind{}, int64(0)
	for _, u := range usage {
		kinds, total = append(kinds, kind(u)), total+u.Bytes
	}
	if asJSON {
		return s.printJSON(map[string]any{"format": 1, "folder": c.Root(), "bytes": total, "limit_bytes": c.Limit(), "kinds": kinds})
	}
	const mebibyte = 1 << 20
	table := tabwriter.NewWriter(s.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s holds %.1f of at most %d MiB\n", c.Root(), float64(total)/mebibyte, c.Limit()/mebibyte)
	if len(kinds) > 0 {
		fmt.Fprintln(table, "\nKIND\tENTRIES\tMIB")
	}
	for _, k := range kinds {
		fmt.Fprintf(table, "%s\t%d\t%.1f\n", k.Kind, k.Entries, float64(k.Bytes)/mebibyte)
	}
	return table.Flush()
}

func (s *session) clearCache(kinds []string) error {
	c, usage, err := openCache()
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		if !slices.ContainsFunc(usage, func(u cache.Usage) bool { return u.Kind == kind }) {
			return fmt.Errorf("the cache holds nothing of the kind %q; pnacl cache lists the kinds", kind)
		}
	}
	inUse, err := c.Clear(kinds...)
	if inUse > 0 {
		s.Logf("pnacl: note: kept what running programs use: %d of the entries", inUse)
	}
	return err
}
