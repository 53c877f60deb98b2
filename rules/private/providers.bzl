"""The providers that authors of other rules use."""

visibility("//rules/...")

PnaclInfo = provider(
    doc = "A library of portable bitcode, with all that it depends on. Every field is a depset.",
    fields = {
        "defines": "Macros for the code that depends on it.",
        "headers": "Files that such code may include.",
        "includes": "Folders for -I.",
        "quote_includes": "Folders for -iquote.",
        "system_includes": "Folders for -isystem.",
        "libraries": "Structs of `archive` (a File) and `alwayslink`, dependents first.",
        "linkopts": "Tuples of flags for the link.",
        "link_inputs": "Files that the link reads, the archives among them.",
        "libcxx": "The C++ library, if any of the code is C++. Opaque.",
    },
)

PnaclBinaryInfo = provider(
    doc = "A linked program.",
    fields = {
        "data": "A depset of the Files that it reads at run time.",
        "nexes": "A File for every ISA, whatever `archs` says. Only those in use are built.",
        "opt_level": "The level at which the nexes are translated, from 0 to 3.",
        "pexe": "The portable executable.",
    },
)

PnaclSandboxedLibraryInfo = provider(
    doc = "A linked library, which a native program calls in a sandbox.",
    fields = {
        "data": "A depset of the Files that its bundle ships.",
        "modules": "A File for every ISA, whatever `archs` says. Only those in use are built.",
        "notices": "A depset of its licence Files.",
        "opt_level": "The level at which the modules are translated, from 0 to 3.",
        "pexe": "The library pexe.",
    },
)

PnaclBundleInfo = provider(
    doc = "An unsigned bundle.",
    fields = {
        "archive": "The bundle as one File.",
        "folder": "The bundle as a directory.",
    },
)
