package bundle

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rules-pnacl/pnacl/internal/base/lazy"
	"github.com/rules-pnacl/pnacl/internal/target/abi"
)

// SPDXPath is the notice that lists what was linked in, as SPDX 2.3.
const SPDXPath = noticeFolder + "/sbom.spdx.json"

const noAssertion = "NOASSERTION"

type spdxDocument struct {
	Version       string             `json:"spdxVersion"`
	DataLicense   string             `json:"dataLicense"`
	ID            string             `json:"SPDXID"`
	Name          string             `json:"name"`
	Namespace     string             `json:"documentNamespace"`
	Creation      map[string]any     `json:"creationInfo"`
	Packages      []spdxPackage      `json:"packages"`
	Relationships []spdxRelationship `json:"relationships"`
	OtherLicenses []spdxLicense      `json:"hasExtractedLicensingInfos,omitempty"`
}

type spdxPackage struct {
	ID            string              `json:"SPDXID"`
	Name          string              `json:"name"`
	Version       string              `json:"versionInfo,omitempty"`
	File          string              `json:"packageFileName,omitempty"`
	Purpose       string              `json:"primaryPackagePurpose"`
	Download      string              `json:"downloadLocation"`
	FilesAnalyzed bool                `json:"filesAnalyzed"`
	Checksums     []map[string]string `json:"checksums,omitempty"`
	License       string              `json:"licenseDeclared"`
	References    []map[string]string `json:"externalRefs,omitempty"`
	Comment       string              `json:"comment,omitempty"`
}

type spdxRelationship struct {
	From string `json:"spdxElementId"`
	Type string `json:"relationshipType"`
	To   string `json:"relatedSpdxElement"`
}

type spdxLicense struct {
	ID   string `json:"licenseId"`
	Text string `json:"extractedText"`
}

var (
	notInSPDXID = lazy.MustCompile(`[^A-Za-z0-9.]+`)
	licenseRef  = lazy.MustCompile(`LicenseRef-[A-Za-z0-9.-]+`)
)

// spdxText says nothing of the nexes, so it holds when targets are added or taken away.
func spdxText(m *Manifest, programs []linked) ([]byte, error) {
	d := spdxDocument{
		Version: "SPDX-2.3", DataLicense: "CC0-1.0", ID: "SPDXRef-DOCUMENT",
		Creation: map[string]any{"created": archiveTime.Format(time.RFC3339), "creators": []string{"Tool: pnacl-" + m.Toolchain.PNaCl}},
	}
	runtime := abi.Component{Name: "pnacl", Version: m.Toolchain.PNaCl, License: "Apache-2.0"}
	ids := map[abi.Component]string{}
	for _, p := range programs {
		program := d.add(p.describe(m.Version))
		d.Relationships = append(d.Relationships, spdxRelationship{d.ID, "DESCRIBES", program})
		for _, c := range abi.SortComponents(append(slices.Clone(p.components), runtime)) {
			if ids[c] == "" {
				ids[c] = d.add(componentPackage(c))
			}
			d.Relationships = append(d.Relationships, spdxRelationship{program, "STATIC_LINK", ids[c]})
		}
	}
	return d.marshal(m)
}

func (d *spdxDocument) marshal(m *Manifest) ([]byte, error) {
	d.Name, d.Namespace = strings.TrimSpace(m.Name+" "+m.Version), ""
	// The namespace must be unique to the content. SPDX lends this address to those who have no site, and serves nothing there.
	content, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	d.Namespace = "https://spdx.org/spdxdocs/" + notInSPDXID.ReplaceAllString(m.Name, "-") + "-" + Describe("", content).SHA256
	text, err := json.MarshalIndent(d, "", "  ")
	return append(text, '\n'), err
}

// reviseSPDX stages b's list again, with b's version.
func (s stage) reviseSPDX(ctx context.Context, b *Bundle) error {
	at := slices.IndexFunc(b.Notices, func(f File) bool { return f.Path == SPDXPath })
	if at < 0 {
		return nil
	}
	text, err := b.Read(ctx, b.Notices[at])
	if err != nil {
		return err
	}
	var d spdxDocument
	if err := json.Unmarshal(text, &d); err != nil {
		return b.about(b.Notices[at], err)
	}
	for i, p := range d.Packages {
		if slices.Contains(d.Relationships, spdxRelationship{d.ID, "DESCRIBES", p.ID}) {
			d.Packages[i].Version = b.Version
		}
	}
	if text, err = d.marshal(b.Manifest); err == nil {
		b.Notices[at], err = s.put(SPDXPath, text)
	}
	return err
}

// add returns the package's id.
func (d *spdxDocument) add(p spdxPackage) string {
	p.ID, p.Download = fmt.Sprintf("SPDXRef-%d-%s", len(d.Packages)+1, notInSPDXID.ReplaceAllString(p.Name, "-")), noAssertion
	if p.License == "" {
		p.License = noAssertion
	}
	for _, id := range licenseRef.FindAllString(p.License, -1) {
		if other := (spdxLicense{id, "The publisher has the text of this license."}); !slices.Contains(d.OtherLicenses, other) {
			d.OtherLicenses = append(d.OtherLicenses, other)
		}
	}
	d.Packages = append(d.Packages, p)
	return p.ID
}

func (p linked) describe(version string) spdxPackage {
	described := spdxPackage{
		Name: p.Name, Version: version, File: p.Pexe.Path, Purpose: "APPLICATION",
		Checksums: []map[string]string{{"algorithm": "SHA256", "checksumValue": p.Pexe.SHA256}},
	}
	if p.IsLibrary {
		described.Purpose = "LIBRARY"
	}
	if p.abi == abi.FirstVersion {
		described.Comment = "A pexe of ABI 1 does not record what was linked into it, so its list is not complete."
	}
	return described
}

func componentPackage(c abi.Component) spdxPackage {
	described := spdxPackage{Name: c.Name, Version: c.Version, License: c.License, Purpose: "LIBRARY"}
	if c.Version != "" {
		escape := func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
		described.References = []map[string]string{{
			"referenceCategory": "PACKAGE-MANAGER", "referenceType": "purl", "referenceLocator": "pkg:generic/" + escape(c.Name) + "@" + escape(c.Version),
		}}
	}
	return described
}
