// Package docs checks the manual against the tree, and runs its examples.
package docs
