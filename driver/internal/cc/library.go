package cc

import "slices"

// prepareLibrary gives the link what it needs to find the C types of a library's interface.
func (c *compiler) prepareLibrary(link *linkLine) {
	config := &link.config
	config.HeaderFlags, config.HeadersAreCXX = slices.Clone(c.line.compile), c.line.cxx
	if config.Library && len(config.Exports)+len(config.Imports) > 0 && !c.line.debug {
		c.line.compile, link.typesOnly = append(c.line.compile, "-g"), true
	}
}
