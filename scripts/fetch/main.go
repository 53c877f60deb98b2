// Fetch downloads pinned source archives into a folder, unless they are there already.
//
//	go run ./scripts/fetch DIR [NAME...]
//
// With no NAME it fetches them all.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: fetch DIR [NAME...]")
	}
	dir, archives := os.Args[1], download.All
	if names := os.Args[2:]; len(names) > 0 {
		archives = nil
		for _, name := range names {
			archive, err := download.Lookup(name)
			if err != nil {
				log.Fatal(err)
			}
			archives = append(archives, archive)
		}
	}
	for _, archive := range archives {
		if _, err := os.Stat(filepath.Join(dir, archive.File)); err != nil {
			fmt.Printf("setup: downloading the source of %s into %s\n", archive.Name, dir)
		}
		if _, err := archive.Fetch(context.Background(), dir); err != nil {
			log.Fatal(err)
		}
	}
}
