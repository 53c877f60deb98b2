// Fetch downloads pinned source archives into a folder, unless they are there already.
//
//	go run ./scripts/fetch [-unpack FOLDER] DIR [NAME...]
//
// With no NAME it fetches them all. With -unpack it takes one NAME, and also unpacks that archive as FOLDER.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rules-pnacl/pnacl/internal/base/download"
)

func main() {
	log.SetFlags(0)
	unpack := flag.String("unpack", "", "also unpack the one archive as this `folder`")
	flag.Parse()
	if flag.NArg() < 1 || *unpack != "" && flag.NArg() != 2 {
		log.Fatal("usage: fetch DIR [NAME...], or fetch -unpack FOLDER DIR NAME")
	}
	dir, archives := flag.Arg(0), download.All
	if names := flag.Args()[1:]; len(names) > 0 {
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
			fmt.Printf("setup: downloading %s into %s\n", archive.Title(), dir)
		}
		path, err := archive.Fetch(context.Background(), dir)
		if err == nil && *unpack != "" {
			err = download.Unpack(context.Background(), path, *unpack)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}
