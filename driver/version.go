package driver

// version is the release of the toolchain. It does not name the commit, so
// that every checkout of the same sources builds the same driver.
const version = "0.1.0"
