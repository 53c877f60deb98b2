"""The release that these rules belong to. A registry's patch, from scripts/registry, says where its SDK is."""

VERSION = "0.1.0"

SDK_URLS = []

SDK_SHA256 = {}
