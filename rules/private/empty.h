/* per_file_copts.bzl adds this to a group of files, so that a cc_library accepts the group. */
